"""A simulated school year, with the true values beside it."""
