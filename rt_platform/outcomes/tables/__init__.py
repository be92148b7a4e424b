"""Declarations of the outcome tables, from the deliveries to the benchmark."""
