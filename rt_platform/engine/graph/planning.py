"""Decides what is due. The sensor and the command both ask `due`."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.base.store.hashing import digest
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.state import State, Status


@dataclass(frozen=True)
class Work:
    """One run's assets, in building order."""

    job: str
    partition: Partition
    states: tuple[State, ...]

    @property
    def assets(self) -> list[str]:
        return [state.asset for state in self.states]

    @property
    def signature(self) -> str:
        """Equal for two runs that would do the same work on the same inputs."""
        return digest([(s.label, s.basis and s.basis.key, bool(s.version)) for s in self.states])


@dataclass(frozen=True)
class Attempt:
    """A run that has ended."""

    partition: str
    assets: frozenset[str]
    # Of the work that it was planned as. None if it was launched by hand, or overtaken.
    signature: str | None = None
    # If it was cancelled: the resolver's `footing` of its assets when it began.
    hold: str | None = None


def due(
    catalogue: Catalogue,
    states: Sequence[State],
    unshown: Collection[str],
    attempts: Sequence[Attempt],
    footing: Callable[[frozenset[str], str], str],
    tries: int,
) -> list[Work]:
    """The runs that can start now, earliest scope first.

    `states` are in building order, and `attempts` newest first. `unshown` has the labels of
    results that need no build, and that a run must bring into the UI.

    An asset is held while the last run to include it was cancelled, and the files and policy under
    that run are as they were. Work that its last `tries` runs all left due is not tried again.
    """
    latest = {(asset, one.partition): one for one in reversed(attempts) for asset in one.assets}
    last = [latest.get((state.asset, state.partition.key)) for state in states]
    cancelled = {one for one in last if one and one.hold}
    holding = {one for one in cancelled if one.hold == footing(one.assets, one.partition)}
    free = [state for state, one in zip(states, last, strict=True) if one not in holding]

    def is_spent(work: Work) -> bool:
        alike = (
            one.signature
            for one in attempts
            if one.partition == work.partition.key and not one.assets.isdisjoint(work.assets)
        )
        return list(alike)[:tries] == [work.signature] * tries

    ready = [work for work in _ready(catalogue, free, unshown) if not is_spent(work)]
    return sorted(ready, key=lambda w: (list(Scope).index(w.partition.scope), w.partition.key))


def _ready(catalogue: Catalogue, states: Sequence[State], unshown: Collection[str]) -> list[Work]:
    """An asset joins a run when all that it waits for is in that run. The rest fall due later."""
    runs: dict[tuple[str, Partition], dict[tuple[str, Partition], State]] = {}
    for state in states:
        members = runs.setdefault((catalogue.recipes[state.asset].job, state.partition), {})
        can_start = state.pending and all(waited in members for waited in state.waits_for)
        # Dagster calls an asset unsynced if it was shown before one of its inputs.
        follows = state.status is Status.CURRENT and any(
            (asset, state.partition) in members for asset in catalogue.inputs[state.asset]
        )
        if can_start or follows or state.label in unshown:
            members[state.asset, state.partition] = state
    # A term that waits for its year's roster does not wait for the year's fits as well.
    awaited: set[tuple[str, Partition]] = set()
    for state in reversed(states):
        if state.partition.scope is Scope.TERM or (state.asset, state.partition) in awaited:
            awaited.update(state.waits_for)
    for (job, partition), members in runs.items():
        if partition.scope is not Scope.TERM and members.keys() & awaited:
            runs[job, partition] = {place: members[place] for place in members if place in awaited}
    return [Work(*run, tuple(members.values())) for run, members in runs.items() if members]


def appearance(catalogue: Catalogue, state: State) -> str:
    """Equal for two states that the UI would show alike."""
    shown: object = state.reason
    if state.version and state.status is Status.CURRENT:
        code_version = catalogue.recipes[state.asset].code_version
        shown = [state.version.key, code_version, sorted({*catalogue.inputs[state.asset]})]
    return digest([state.status, shown])
