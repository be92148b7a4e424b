"""The speed and joint models, T1b to J4."""
