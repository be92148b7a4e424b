"""Response-time models, guarded profiles and outcome packs for a numeracy screener."""
