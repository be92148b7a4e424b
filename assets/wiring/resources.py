"""Tells each step which workspace it is in."""

from pathlib import Path

import dagster as dg

from rt_platform.workspace import Workspace

WORKSPACE_VARIABLE = "RT_PLATFORM_WORKSPACE"
REPORTS_URL_VARIABLE = "RT_PLATFORM_REPORTS_URL"  # set by `rt-platform ui`


class WorkspaceResource(dg.ConfigurableResource):
    """The folder with policy.toml, inbox/ and store/."""

    root: str

    def open(self) -> Workspace:
        return Workspace.open(Path(self.root))
