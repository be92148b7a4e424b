"""Immutable versions of each asset, with their receipts."""
