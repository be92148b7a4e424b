"""Items that a child never reached: how many, and what they do to a score."""
