"""The rules behind each asset check, and the running of them in Great Expectations."""
