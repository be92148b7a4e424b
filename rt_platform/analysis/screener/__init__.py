"""Judging the screener: its accuracy, cuts, risk model, reliability, items and growth."""
