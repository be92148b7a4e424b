"""The outcome assets, each by school year."""
