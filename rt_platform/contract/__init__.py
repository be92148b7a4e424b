"""The RT contract: from delivered rows to clean rows, bounds, thresholds and flags."""
