"""The sections of the outcome-pack report."""
