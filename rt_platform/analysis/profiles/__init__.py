"""Audit cohorts and guarded accuracy-speed profiles. None of them may enter a live band."""
