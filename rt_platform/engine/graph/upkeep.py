"""What every run does to the store before it builds, and after."""

from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.erasure import erase_withdrawn
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.timeline import log_results
from rt_platform.workspace import Workspace


def before_run(workspace: Workspace, catalogue: Catalogue) -> None:
    workspace.store.prepare()
    workspace.store.sweep()
    workspace.store.mend_pointers()
    erase_withdrawn(workspace, catalogue)


def after_run(resolver: Resolver) -> None:
    log_results(resolver)
    resolver.remember_intact()
