"""Achievement without speed: M0, the live bands and A2. Nothing here reads a time."""
