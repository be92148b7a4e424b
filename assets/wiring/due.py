"""Groups what the resolver finds out of date into Dagster runs."""

from collections.abc import Iterable
from dataclasses import dataclass

import dagster as dg

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting.instance import not_shown
from rt_platform.assets.wiring.jobs import job_name
from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.base.store.hashing import digest
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State


@dataclass(frozen=True)
class DueRun:
    job: str
    partition: Partition
    states: tuple[State, ...]

    @property
    def asset_keys(self) -> list[dg.AssetKey]:
        return [dg.AssetKey(state.asset) for state in self.states]

    @property
    def signature(self) -> str:
        """Equal for two runs that would do the same work on the same inputs."""
        return digest([(state.label, state.basis and state.basis.key) for state in self.states])


def forget_crashes(resolver: Resolver, states: Iterable[State]) -> None:
    """A crash may have had a passing cause, such as a full disk, so a new run tries again."""
    for state in states:
        if state.basis and not state.version:
            resolver.store.update_pointer(state.asset, state.partition.key, crashed=None)


def due_runs(instance: dg.DagsterInstance, states: Iterable[State]) -> list[DueRun]:
    """The runs that can start now, earliest scope first. `states` are in building order.

    An asset joins a run when all that it waits for is in the same run. The rest fall due later.
    """
    states = list(states)
    unannounced = {state.label for state in not_shown(instance, states)}
    runs: dict[tuple[Partition, str], dict[tuple[str, Partition], State]] = {}
    for state in states:
        recipe = CATALOGUE.recipes[state.asset]
        members = runs.setdefault((state.partition, job_name(recipe)), {})
        can_start = state.pending and all(waited in members for waited in state.waits_for)
        # Dagster marks all below a failed step as failed, so they too must be shown again.
        follows = state.version and any((r.asset, state.partition) in members for r in recipe.reads)
        if can_start or follows or state.label in unannounced:
            members[state.asset, state.partition] = state
    due = [DueRun(job, p, tuple(members.values())) for (p, job), members in runs.items() if members]
    return sorted(due, key=lambda run: (list(Scope).index(run.partition.scope), run.partition.key))
