"""The cuts, priors and conventions of policy.toml."""
