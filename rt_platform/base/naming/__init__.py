"""The names under which delivered files are shown and stored, which hold no child's id."""
