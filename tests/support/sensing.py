"""The sensors one tick at a time, and what Dagster then shows, without a daemon."""

from contextlib import contextmanager
from dataclasses import dataclass, field

import dagster as dg
from dagster._core.event_api import PartitionKeyFilter

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.definitions import workspace_definitions
from rt_platform.assets.hosting.instance import open_instance
from rt_platform.assets.wiring.launching import run_config
from rt_platform.assets.wiring.partitions import PARTITIONS
from support.workspaces import Site


@dataclass
class Sensors:
    site: Site
    instance: dg.DagsterInstance
    definitions: dg.Definitions
    cursors: dict = field(default_factory=dict)

    def tick(self, sensor="inbox_sensor"):
        context = dg.SensorEvaluationContext(
            self.instance.get_ref(),
            cursor=self.cursors.get(sensor),
            instance=self.instance,
            definitions=self.definitions,
            resources=self.definitions.resources,
        )
        outcome = self.definitions.resolve_sensor_def(sensor).evaluate_tick(context)
        self.cursors[sensor] = outcome.cursor
        return outcome

    def requested(self, sensor="inbox_sensor"):
        return {(run.job_name, run.partition_key): run for run in self.tick(sensor).run_requests}

    def launch(self, request, assets=None):
        """Carry out a request, or some of its assets."""
        return self.definitions.resolve_job_def(request.job_name).execute_in_process(
            run_config(self.site.workspace),
            self.instance,
            asset_selection=[*map(dg.AssetKey, assets or ())] or request.asset_selection,
            tags=request.tags,
            raise_on_error=False,
        )

    def queue(self, request, **options):
        job = self.definitions.resolve_job_def(request.job_name)
        return self.instance.create_run_for_job(
            job, tags=request.tags, asset_selection=set(request.asset_selection), **options
        )


@contextmanager
def sensors(site, instance=None):
    with instance or open_instance(site.workspace) as opened:
        yield Sensors(site, opened, workspace_definitions(site.workspace))


def last_check(instance, asset, name, partition=None):
    """As the UI gives it: passed, failed, warned, skipped or broke; and its description."""
    key = dg.AssetCheckKey(dg.AssetKey(asset), name)
    record = instance.event_log_storage.get_latest_asset_check_execution_by_key(
        [key], PartitionKeyFilter(key=partition)
    ).get(key)
    if record is None or record.status.value == "PLANNED":
        broke = record and instance.get_run_by_id(record.run_id).is_failure
        return "broke" if broke else "skipped", None
    result = record.evaluation
    failure = "warned" if result.severity is dg.AssetCheckSeverity.WARN else "failed"
    return "passed" if result.passed else failure, result.description


def disagreements(site, instance):
    """Each partition that Dagster shows otherwise than `status` does, with what it shows."""
    found = {}
    for (asset, partition), row in site.status().items():
        partitions = PARTITIONS[CATALOGUE.recipes[asset].scope]
        if partition not in instance.get_dynamic_partitions(partitions.name):
            continue
        key = dg.AssetKey(asset)
        colour = (instance.get_status_by_partition(key, [partition], partitions) or {}).get(
            partition
        )
        colour = colour and colour.value
        latest = dg.AssetRecordsFilter(key, asset_partitions=[partition])
        records = instance.fetch_materializations(latest, limit=1).records
        version = records and records[0].asset_materialization.tags["dagster/data_version"]
        usable, cause = last_check(instance, asset, "usable_input", partition)
        said = row["reason"] in (cause or "")
        agrees = {
            "current": (colour, version) == ("MATERIALIZED", row["version"])
            and (usable == "passed" or (usable == "warned" and "over blocked inputs" in cause)),
            "blocked": colour == "FAILED" and (said or usable == "passed"),
            "stale": colour == "MATERIALIZED" and usable == "warned" and said,
            "missing": colour != "FAILED" and (colour is None or usable == "warned"),
            "skipped": colour is None
            or (CATALOGUE.recipes[asset].on_request and colour != "FAILED" and usable == "passed")
            or (
                colour == "MATERIALIZED" and "skipped" in records[0].asset_materialization.metadata
            ),
        }
        if not agrees[row["status"]] or usable == "broke":
            found[asset, partition] = (row["status"], colour, usable, cause)
    return found
