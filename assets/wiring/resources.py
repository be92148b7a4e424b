"""Tells each step which workspace it is in, and hands its tables to users' own assets."""

from pathlib import Path
from typing import Any

import dagster as dg
import pandas as pd

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.results import read_table
from rt_platform.errors import PlatformError
from rt_platform.workspace import Workspace

RESOURCE_KEY = "workspace"


class WorkspaceResource(dg.ConfigurableIOManager):
    """The folder with policy.toml, inbox/ and store/.

    As an IO manager it gives what `export` gives, so never a stale or blocked table. An input's
    metadata may name a part of the asset: {"table": "responses.students"}.
    """

    root: str

    def open(self) -> Workspace:
        return Workspace.open(Path(self.root))

    def load_input(self, context: dg.InputContext) -> pd.DataFrame:
        asset = context.asset_key.path[-1]
        name = (context.definition_metadata or {}).get("table", asset)
        try:
            resolver = Resolver(self.open(), CATALOGUE)
            if CATALOGUE.declaration(name).asset != asset:
                raise PlatformError(f"{name} is not a table of {asset}.")
            keys = _partition_keys(context)
            if not keys or len(keys) == len(resolver.states([asset])) > 1:
                return read_table(resolver, name)
            for key in keys:
                resolver.periods.require(key)
            return pd.concat([read_table(resolver, name, key) for key in keys], ignore_index=True)
        except PlatformError as error:
            raise dg.Failure(str(error), allow_retries=False) from None

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        raise dg.Failure("The workspace only gives tables. Use another IO manager for your own.")


WorkspaceParam = dg.ResourceParam[WorkspaceResource]


def _partition_keys(context: dg.InputContext) -> list[str]:
    """Those that a partitioned reader maps to. None stands for all that the workspace has."""
    if not context.has_partition_key:
        return []
    try:
        return list(context.asset_partition_keys)
    except dg.DagsterError:  # outside a run, or the asset is declared in another code location
        return [context.partition_key]
