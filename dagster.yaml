# The settings of every workspace's Dagster instance, which lives in store/dagster/.
telemetry:
  enabled: false
nux:
  enabled: false

concurrency:
  runs:
    max_concurrent_runs: 2
  pools:
    # The one pool is `sampler`: a fit runs its chains in parallel, so fits take turns.
    granularity: op
    default_limit: 1

run_monitoring:
  enabled: true
  free_slots_after_run_end_seconds: 5

python_logs:
  managed_python_loggers: [rt_platform]
  python_log_level: INFO

# Raw output stays out of the instance: a library could print a cell, and a cell could be an id.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

retention:
  sensor:
    purge_after_days:
      skipped: 7
