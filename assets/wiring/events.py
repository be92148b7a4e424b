"""Writes what no step says into Dagster's event log.

Dagster colours a partition or a check by the last run that planned it: red if that run failed
without it, and skipped if it succeeded without it. So each is said by a run with no work in it.
"""

from collections.abc import Iterable
from typing import Any

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationPlanned,
    AssetCheckEvaluationTargetMaterializationData,
)
from dagster._core.events import AssetMaterializationPlannedData

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.wiring.partitions import PARTITIONS
from rt_platform.assets.wiring.shown import Place
from rt_platform.base.store.receipt import Check

BLOCKED_JOB = "blocked_partitions"
STALE_JOB = "stale_partitions"
UNREACHED_JOB = "checks_not_reached"
Event = dg.DagsterEventType
_KINDS = {
    AssetMaterializationPlannedData: Event.ASSET_MATERIALIZATION_PLANNED,
    AssetCheckEvaluationPlanned: Event.ASSET_CHECK_EVALUATION_PLANNED,
    dg.AssetCheckEvaluation: Event.ASSET_CHECK_EVALUATION,
}


def severity(check: Check) -> dg.AssetCheckSeverity:
    return dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN


def evaluation(
    instance: dg.DagsterInstance, asset: str, partition: str | None, check: Check
) -> dg.AssetCheckEvaluation:
    """The UI hides a result that is not tied to the partition's latest materialisation."""
    key = dg.AssetKey(asset)
    latest = dg.AssetRecordsFilter(key, asset_partitions=[partition] if partition else None)
    targets = (
        AssetCheckEvaluationTargetMaterializationData(
            storage_id=record.storage_id, run_id=record.run_id, timestamp=record.timestamp
        )
        for record in instance.fetch_materializations(latest, limit=1).records
    )
    return dg.AssetCheckEvaluation(
        key,
        check.name,
        check.passed,
        metadata={"rows that failed": check.n_failed},
        target_materialization_data=next(targets, None),
        severity=severity(check),
        description=" ".join(check.messages) or None,
        partition=partition,
    )


def planned(place: Place) -> AssetMaterializationPlannedData:
    return AssetMaterializationPlannedData(dg.AssetKey(place[0]), place[1])


def planned_check(key: dg.AssetCheckKey, partition: str) -> AssetCheckEvaluationPlanned:
    partitions = PARTITIONS[CATALOGUE.recipes[key.asset_key.to_user_string()].scope]
    subset = partitions.empty_subset().with_partition_keys([partition])
    return AssetCheckEvaluationPlanned(
        asset_key=key.asset_key, check_name=key.name, partitions_subset=subset
    )


def report(instance: dg.DagsterInstance, job: str, said: Iterable[Any], message: str) -> str:
    """Record a run that only says these things, and give its id. The blocked job's runs fail."""
    run = instance.create_run_for_job(dg.GraphDefinition(name=job).to_job())
    events = [
        dg.DagsterEvent(Event.RUN_START.value, job),
        *(dg.DagsterEvent(_KINDS[type(one)].value, job, event_specific_data=one) for one in said),
    ]
    for event in events:
        instance.report_dagster_event(event, run.run_id)
    if job == BLOCKED_JOB:
        instance.report_run_failed(run, message)
    else:
        ending = dg.DagsterEvent(Event.RUN_SUCCESS.value, job, message=message)
        instance.report_dagster_event(ending, run.run_id)
    return run.run_id
