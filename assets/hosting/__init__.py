"""Running Dagster: the instance, the UI and the cluster."""
