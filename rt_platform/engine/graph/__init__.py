"""What each asset is made from, and whether it is current."""
