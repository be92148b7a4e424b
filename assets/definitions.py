"""The code location: what the UI, the daemon and the cluster's workers load."""

import os
from pathlib import Path

import dagster as dg

from rt_platform.assets.hosting import WORKSPACE_VARIABLE
from rt_platform.assets.hosting.cluster import read_cluster
from rt_platform.assets.wiring.automation import make_automation
from rt_platform.assets.wiring.graph import graph_definitions
from rt_platform.assets.wiring.own_assets import DEFINITIONS_VARIABLE, load_definitions
from rt_platform.assets.wiring.partitions import COHORTS, TERMS, YEARS
from rt_platform.assets.wiring.resources import WorkspaceResource
from rt_platform.engine.notices import last_good_calendar
from rt_platform.workspace import Workspace

__all__ = ["COHORTS", "TERMS", "YEARS", "WorkspaceResource", "defs", "workspace_definitions"]


def workspace_definitions(workspace: Workspace) -> dg.Definitions:
    """The graph, with the workspace's calendar and its executor."""
    graph, cluster = graph_definitions(workspace.root), read_cluster(workspace)
    return dg.Definitions.merge(
        graph,
        make_automation(list(graph.jobs or ()), last_good_calendar(workspace)),
        # A step in a new process would spend longer on imports than most spend on their work.
        dg.Definitions(executor=cluster.executor() if cluster else dg.in_process_executor),
    )


def job_for_workers(root: str, name: str) -> dg.JobDefinition:
    """How a worker finds the job of a run that the command line launched."""
    return workspace_definitions(Workspace.open(Path(root))).resolve_job_def(name)


@dg.definitions
def defs() -> dg.Definitions:
    ours = workspace_definitions(Workspace.open(Path(os.environ.get(WORKSPACE_VARIABLE, "."))))
    if file := os.environ.get(DEFINITIONS_VARIABLE):
        return dg.Definitions.merge(ours, load_definitions(Path(file)))
    return ours
