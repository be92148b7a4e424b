"""Removes the versions that no result rests on."""

from pathlib import Path

from rt_platform.base.store.trail import Address
from rt_platform.engine.audit.lineage import ancestry
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.workspace import Workspace


def _in_use(resolver: Resolver) -> set[Address]:
    """Whatever is current, last good, pinned or exported, and all that those rest on."""
    store = resolver.store
    wanted = [place for event in store.trail("exported") for place in event.versions]
    for state in resolver.states(resolver.catalogue.recipes):
        last_good = store.pointer(state.asset, state.partition.key).published
        keys = (last_good, state.version.key if state.version else None)
        wanted += [(state.asset, state.partition.key, key) for key in keys if key]
    for pin in resolver.periods.pins:
        for place, key in pin.versions.items():
            asset, _, partition = place.partition("/")
            wanted += [(asset, partition, key)] if key else []
    places = ancestry(store, wanted)
    return {*places, *(left.address for place in places if (left := store.surviving(*place)))}


def prune(workspace: Workspace, catalogue: Catalogue, *, dry_run: bool = False) -> dict[Path, int]:
    """The folders of the versions removed, with their sizes in bytes."""
    store = workspace.store
    with store.lock():
        kept = _in_use(Resolver(workspace, catalogue))
        old = [folder for folder in store.version_folders() if folder.parts[-3:] not in kept]
        sizes = {folder: sum(path.stat().st_size for path in folder.iterdir()) for folder in old}
        if old and not dry_run:
            # Newest first, so that an interruption leaves no version without its inputs.
            for folder in sorted(old, key=lambda folder: -folder.stat().st_mtime_ns):
                store.prune(folder)
            gone = [folder.parts[-3:] for folder in old]
            store.record("pruned", f"Removed {len(old)} old versions.", versions=gone)
    return sizes
