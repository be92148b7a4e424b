"""Releases: the gates between a shadow result and the schools, and what passes through them."""
