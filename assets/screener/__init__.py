"""Whether the screener finds the right children, and the lists that schools are sent."""
