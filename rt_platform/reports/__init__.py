"""The HTML reports, and the key figure of each asset."""
