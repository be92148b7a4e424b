"""Declarations of tables and columns."""
