"""Stan programs, and under functions/ what they share."""
