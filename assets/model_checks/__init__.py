"""The assets that criticise and compare the fits."""
