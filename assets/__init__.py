"""The assets, in a file for each group of the UI. `catalogue` lists them."""
