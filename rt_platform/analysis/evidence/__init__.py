"""Whether each model has earned a place in reporting, and the tables behind the answer."""
