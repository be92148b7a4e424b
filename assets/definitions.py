"""What the UI, the daemon and the cluster's workers load."""

import os
from pathlib import Path

import dagster as dg

from rt_platform.assets.hosting.cluster import read_cluster
from rt_platform.assets.wiring.automation import make_automation
from rt_platform.assets.wiring.graph import graph_definitions
from rt_platform.assets.wiring.resources import WORKSPACE_VARIABLE
from rt_platform.workspace import Workspace


def workspace_definitions(workspace: Workspace) -> dg.Definitions:
    """The graph, with the workspace's calendar and its executor."""
    graph, cluster = graph_definitions(), read_cluster(workspace)
    return dg.Definitions.merge(
        graph,
        make_automation(list(graph.jobs or ()), workspace.read_policy().calendar),
        # A step in a new process would spend longer on imports than most spend on their work.
        dg.Definitions(executor=cluster.executor() if cluster else dg.in_process_executor),
    )


def job_for_workers(root: str, name: str) -> dg.JobDefinition:
    """How a worker finds the job of a run that the command line launched."""
    return workspace_definitions(Workspace.open(Path(root))).resolve_job_def(name)


@dg.definitions
def defs() -> dg.Definitions:
    return workspace_definitions(Workspace.open(Path(os.environ.get(WORKSPACE_VARIABLE, "."))))
