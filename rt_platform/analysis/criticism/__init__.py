"""Model criticism: predictive checks, sensitivity to priors and rounding, and comparisons."""
