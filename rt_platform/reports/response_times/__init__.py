"""The sections of the response-time report."""
