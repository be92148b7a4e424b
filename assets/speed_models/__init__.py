"""The speed and joint models."""
