"""The achievement assets. None reads a response time."""
