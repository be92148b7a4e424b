"""The one reader of delivered files, and the parsers of their cells."""
