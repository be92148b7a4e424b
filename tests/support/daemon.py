"""The real `rt-platform ui`: Dagster's webserver and daemon, on a free port of 127.0.0.1."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import dagster as dg
import psutil
import requests

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting.instance import open_instance
from rt_platform.assets.hosting.runs import unfinished_runs
from rt_platform.workspace import Workspace

COMMAND = [sys.executable, "-m", "rt_platform"]
REPOSITORY = {
    "repositoryLocationName": "rt_platform.assets.definitions",
    "repositoryName": "__repository__",
}


def eventually(condition, patience_sec=600, pause_sec=0.5):
    """The condition's first true value. The limit only ends a hang; it measures nothing."""
    deadline = time.monotonic() + patience_sec
    while not (value := condition()):
        assert time.monotonic() < deadline, "still waiting"
        time.sleep(pause_sec)
    return value


def samplers_of(site):
    """The running CmdStan processes that work in this workspace."""
    return [
        process
        for process in psutil.process_iter(["cmdline", "cwd"])
        if "method=sample" in (process.info["cmdline"] or ())
        and (process.info["cwd"] or "").startswith(f"{site.root}/")
    ]


@dataclass
class Ui:
    url: str
    instance: dg.DagsterInstance
    workspace: Workspace
    process: subprocess.Popen

    def ask(self, query, **variables):
        body = {"query": query, "variables": variables}
        answer = requests.post(f"{self.url}/graphql", json=body, timeout=120).json()
        assert "errors" not in answer, answer
        return next(iter(answer["data"].values()))

    def is_up(self):
        with suppress(requests.ConnectionError):
            return self.ask("{ assetNodes { id } }")

    def is_idle(self):
        return not unfinished_runs(self.instance, self.workspace)

    def last_skip(self, since):
        """Why the inbox sensor launched nothing at its last tick, if that began after a time."""
        states = self.instance.all_instigator_state()
        for state in (state for state in states if state.instigator_name == "inbox_sensor"):
            ticks = self.instance.get_ticks(state.instigator_origin_id, state.selector_id, limit=1)
            return next((tick.skip_reason for tick in ticks if tick.timestamp > since), None)
        return None

    def cancel(self, run_id):
        self.ask("mutation($id: String!) { terminateRun(runId: $id) { __typename } }", id=run_id)

    def unsynced(self):
        """The partitions that the UI labels so."""
        nodes = self.ask(
            """query($keys: [AssetKeyInput!]) { assetNodes(assetKeys: $keys) {
                 assetKey { path } partitionKeys staleStatusByPartition } }""",
            keys=[{"path": [asset]} for asset in CATALOGUE.recipes],
        )
        return {
            (node["assetKey"]["path"][-1], partition)
            for node in nodes
            for partition, status in zip(
                node["partitionKeys"], node["staleStatusByPartition"], strict=True
            )
            if status == "STALE"
        }

    def stop_sensor(self, name):
        query = "query($s: SensorSelector!) { sensorOrError(sensorSelector: $s) { ... on Sensor { sensorState { id } } } }"  # noqa: E501
        state = self.ask(query, s=REPOSITORY | {"sensorName": name})["sensorState"]["id"]
        self.ask("mutation($id: String!) { stopSensor(id: $id) { __typename } }", id=state)

    def backfill(self, asset, partition):
        """Launch a backfill of one asset partition, and give its status once it has ended."""
        launched = self.ask(
            """mutation($p: LaunchBackfillParams!) { launchPartitionBackfill(backfillParams: $p) {
                 ... on LaunchBackfillSuccess { backfillId } ... on Error { message } } }""",
            p={"assetSelection": [{"path": [asset]}], "partitionNames": [partition]},
        )
        assert "backfillId" in launched, launched

        def ended():
            status = self.instance.get_backfill(launched["backfillId"]).status.value
            return status if status not in ("REQUESTED", "FAILING") else None

        return eventually(ended)

    def check(self, asset, name, partition=None):
        """The latest evaluation of a check, or None."""
        key = dg.AssetCheckKey(dg.AssetKey(asset), name)
        history = self.instance.event_log_storage.get_asset_check_execution_history(key, limit=100)
        judged = (record.evaluation for record in history if record.evaluation)
        return next((result for result in judged if result.partition == partition), None)


@contextmanager
def running_ui(site, command=COMMAND, arguments=(), **options):
    """Its terminal output goes to ui.log beside the workspace."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    arguments = [*command, "ui", "-w", site.root, "--port", str(port), *arguments]
    with (site.root.parent / "ui.log").open("ab") as log, open_instance(site.workspace) as instance:
        process = subprocess.Popen(arguments, stdout=log, stderr=log, **options)
        ui = Ui(f"http://127.0.0.1:{port}", instance, site.workspace, process)
        try:
            eventually(lambda: process.poll() is not None or ui.is_up())
            assert process.poll() is None, (site.root.parent / "ui.log").read_text()
            yield ui
        finally:
            process.terminate()
            process.wait(120)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
