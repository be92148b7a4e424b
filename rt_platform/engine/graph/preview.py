"""What a run would erase and build. Nothing here writes."""

from collections.abc import Iterator, Sequence
from itertools import chain

from rt_platform.engine.export_records import exports_among, files_holding
from rt_platform.engine.graph.erasure import search
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import Status
from rt_platform.errors import ConsentError


def preview(resolver: Resolver, assets: Sequence[str], within: str | None) -> Iterator[str]:
    store, withdrawals = resolver.store, resolver.withdrawals
    found = search(store, store.version_folders() if withdrawals.hashes else [], withdrawals)
    for version in found.holding:
        yield f"Would erase withdrawn children from {' '.join(version.address)}."
    exports = exports_among(resolver.workspace, files_holding(resolver.workspace, withdrawals))
    for path in [*chain(*found.suspect.values()), *exports]:
        yield f"Would erase {path}, which may hold a withdrawn child."
    yield from (f"Warning: {row}" for row in found.withdrawals.unmatched())
    try:
        found.withdrawals.require_readable()
        found.withdrawals.refuse_near_misses(found.met)
    except ConsentError as doubt:
        raise ConsentError(f"The run would then stop. {doubt}") from None

    redacted = {version.address for version in found.holding}
    moving, n_builds = set(), 0
    for state in resolver.with_upstream(assets, within):
        recipe, key = resolver.catalogue.recipes[state.asset], state.partition.key
        inputs = [read for _, read in resolver.inputs(recipe, state.partition)]
        moved = next((read.label for read in inputs if read.label in moving), None)
        crashed = state.basis and store.pointer(state.asset, key).crashed == state.basis.key
        is_held = recipe.is_held_by_closing and resolver.periods.closure(state.partition)
        if state.pending or crashed:
            line = f"Would build {state.label}: {state.reason or 'it is missing.'}"
        elif moved and state.status is Status.CURRENT and not is_held:
            line = f"Would build {state.label}, if what it reads of {moved} changes."
        else:
            if state.version and state.version.address in redacted:
                moving.add(state.label)
            if state.status is Status.BLOCKED and not state.inherited:
                yield f"Would not build: {state.describe()}"
            continue
        moving.add(state.label)
        n_builds += 1
        yield line
    yield f"{len(redacted)} versions to redact, and at most {n_builds} to build. Nothing changed."
