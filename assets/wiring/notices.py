"""Tells the policy's webhook of a failed run. Only names of our own leave the machine."""

import logging

import dagster as dg
import requests

from rt_platform.workspace import Workspace

TIMEOUT_SEC = 10

log = logging.getLogger(__name__)


def notify_failure(workspace: Workspace, instance: dg.DagsterInstance, run_id: str) -> None:
    url, run = workspace.read_policy().calendar.webhook, instance.get_run_by_id(run_id)
    if not url or run is None:
        return
    failures = instance.all_logs(run_id, of_type=dg.DagsterEventType.STEP_FAILURE)
    assets = sorted({str(event.step_key) for event in failures})
    partition = run.tags.get("dagster/partition")
    notice = {
        "text": f"rt-platform: {', '.join(assets) or run.job_name} failed for {partition}.",
        "workspace": workspace.root.name,
        "run_id": run_id,
        "job": run.job_name,
        "partition": partition,
        "failed_assets": assets,
    }
    try:
        requests.post(url, json=notice, timeout=TIMEOUT_SEC).raise_for_status()
    except requests.RequestException as error:
        # Its text would quote the URL, which is often a secret.
        log.warning("The webhook did not take the notice: %s.", type(error).__name__)
