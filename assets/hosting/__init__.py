"""Running Dagster: its instance, its runs, the UI and the cluster. It knows nothing of wiring/."""

CLUSTER_FILE = "cluster.toml"
WORKSPACE_VARIABLE = "RT_PLATFORM_WORKSPACE"
REPORTS_URL_VARIABLE = "RT_PLATFORM_REPORTS_URL"  # set by `rt-platform ui`
