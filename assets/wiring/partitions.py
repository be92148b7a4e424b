"""Dagster's partition sets, kept equal to the workspace's terms, years and cohorts."""

import dagster as dg

from rt_platform.base.schema.partition import Scope
from rt_platform.engine.graph.periods import Periods

_TERMS = dg.DynamicPartitionsDefinition(name="term")
_YEARS = dg.DynamicPartitionsDefinition(name="year")
_COHORTS = dg.DynamicPartitionsDefinition(name="cohort_and_year_level")
PARTITIONS = {Scope.TERM: _TERMS, Scope.YEAR: _YEARS, Scope.COHORT: _COHORTS, Scope.REPORT: _YEARS}


def register_partitions(instance: dg.DagsterInstance, periods: Periods) -> None:
    """Add what has been delivered, and drop what has been deleted."""
    for scope in (Scope.TERM, Scope.YEAR, Scope.COHORT):
        name = str(PARTITIONS[scope].name)
        keys = [
            p.key for p in periods.partitions(scope) if scope is not Scope.COHORT or p.year_level
        ]
        with periods.workspace.store.lock():
            known = instance.get_dynamic_partitions(name)
            if new := [key for key in keys if key not in known]:
                instance.add_dynamic_partitions(name, new)
            for key in set(known) - set(keys):
                instance.delete_dynamic_partition(name, key)
