"""From a recipe to Dagster: assets, jobs, partitions and sensors. It holds no rules."""

import logging
import warnings

from dagster import BetaWarning, PreviewWarning

# Partitioned checks and column lineage are previews. pyproject.toml holds Dagster's minor version.
for _category in (BetaWarning, PreviewWarning):
    warnings.filterwarnings("ignore", category=_category)

# A skipped asset has no check results, which Dagster would warn of for each step below it.
logging.getLogger("dagster._core.execution.plan.active").setLevel(logging.ERROR)
