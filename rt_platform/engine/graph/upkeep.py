"""What every run does to the store, and to the files made from it, before it builds and after."""

import logging
from collections.abc import Mapping
from contextlib import suppress

from rt_platform.engine.export_records import sweep_drafts
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.erasure import erase_withdrawn
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State
from rt_platform.engine.graph.timeline import log_results
from rt_platform.errors import ConsentError, DamagedError, PlatformError
from rt_platform.workspace import Workspace

log = logging.getLogger(__name__)


def before_run(workspace: Workspace, catalogue: Catalogue) -> None:
    workspace.store.prepare()
    workspace.store.sweep()
    workspace.store.mend_pointers()
    sweep_drafts(workspace)
    kept = set(workspace.restricted.glob("*/*"))
    erase_withdrawn(workspace, catalogue, search_exports=True)
    if not kept <= set(workspace.restricted.glob("*/*")):
        # A school's workbook comes back at once. Whatever stops that, `after_run` will say.
        with suppress(PlatformError):
            _keep_files(Resolver(workspace, catalogue))


def after_step(resolver: Resolver, state: State) -> Mapping[str, str | int]:
    """Bring the files that rest on this asset up to date, and give its notes for the UI."""
    recipes = resolver.catalogue.recipes
    recipe = recipes[state.asset]
    if not (recipe.keep or recipe.fills):
        return {}
    # Each would write them again, so the last does it. `after_run` does if that one is not run.
    if later := [
        s for s in resolver.states([state.asset]) if s.pending and s.partition > state.partition
    ]:
        return {"files written": f"after {later[-1].partition.key}"} if recipe.keep else {}
    if recipe.keep:
        return recipe.keep(resolver)
    with suppress(PlatformError):
        _keep_files(resolver)
    return {}


def after_run(resolver: Resolver) -> None:
    log_results(resolver)
    resolver.remember_intact()
    try:
        _keep_files(resolver)
    except (ConsentError, DamagedError) as error:  # the run reports these as its own faults
        log.warning("Warning: the files in restricted/ were left as they are. %s", error)


def _keep_files(resolver: Resolver) -> None:
    for recipe in resolver.catalogue.recipes.values():
        if recipe.keep:
            recipe.keep(resolver)
