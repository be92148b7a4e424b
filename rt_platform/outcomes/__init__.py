"""Outcome packs: end-of-year attainment from PAT scores and teacher ratings, and its benchmark."""
