"""Dagster's partition sets, kept equal to the workspace's terms, years and cohorts."""

import dagster as dg

from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.engine.graph.periods import Periods

# An instance has one set of each name, whichever code location declares it.
TERMS = dg.DynamicPartitionsDefinition(name="rt_platform_term")
YEARS = dg.DynamicPartitionsDefinition(name="rt_platform_year")
COHORTS = dg.DynamicPartitionsDefinition(name="rt_platform_cohort")
PARTITIONS = {Scope.TERM: TERMS, Scope.YEAR: YEARS, Scope.COHORT: COHORTS, Scope.REPORT: YEARS}


def is_partition(partition: Partition) -> bool:
    """A cohort with no rows yet has a status, but no partition in Dagster."""
    return partition.scope is not Scope.COHORT or partition.year_level is not None


def register_partitions(
    instance: dg.DagsterInstance, periods: Periods, *, drop: bool = True
) -> None:
    """Add what has been delivered, and drop what has been deleted."""
    for scope in (Scope.TERM, Scope.YEAR, Scope.COHORT):
        name = str(PARTITIONS[scope].name)
        keys = [p.key for p in periods.partitions(scope) if is_partition(p)]
        with periods.workspace.store.lock():
            known = instance.get_dynamic_partitions(name)
            if new := [key for key in keys if key not in known]:
                instance.add_dynamic_partitions(name, new)
            for key in set(known) - set(keys) if drop else ():
                instance.delete_dynamic_partition(name, key)
