"""A2, the reference IRT score: Rasch with testlet effects and partial credit."""
