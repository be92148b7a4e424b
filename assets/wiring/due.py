"""Groups what the resolver finds out of date into Dagster runs."""

from collections.abc import Iterable
from dataclasses import dataclass

import dagster as dg

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting.runs import HIDDEN, launch_tags
from rt_platform.assets.hosting.settling import appearance
from rt_platform.assets.wiring.jobs import job_name
from rt_platform.assets.wiring.shown import Place, Shown, place_of
from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.base.store.hashing import digest
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status
from rt_platform.workspace import Workspace

PLANNED_AT_TAG = f"{HIDDEN}inputs-as-of"
SIGNATURE_TAG = f"{HIDDEN}signature"  # on the runs that a sensor asked for
STOOD_DOWN_TAG = "rt-platform/stood-down"
CANCELLED = "cancelled"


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
        return digest([(s.label, s.basis and s.basis.key, bool(s.version)) for s in self.states])


def last_change(workspace: Workspace) -> float:
    """When a file that users put in the workspace was last added, written or removed."""
    inbox, suites = workspace.inbox, workspace.suites
    paths = [workspace.policy_path, inbox.root, *inbox.root.glob("*"), suites, *suites.glob("*")]
    times = [path.stat().st_ctime for path in paths if path.exists()]
    return max(*times, inbox.last_change(""), inbox.last_change_to_withdrawals())


def planned_at(record: dg.RunRecord) -> float:
    """The time of the inputs that a run was meant for."""
    launched = record.start_time or record.create_timestamp.timestamp()
    return float(launch_tags(record.dagster_run).get(PLANNED_AT_TAG, launched))


def _work(state: State) -> str:
    return state.basis.key if state.basis else appearance(state)


def hold(
    instance: dg.DagsterInstance, resolver: Resolver, places: Iterable[Place], record: dg.RunRecord
) -> None:
    """Remember the work that a cancelled run left."""
    held = {}
    for asset, key in places:
        partition = resolver.periods.find(CATALOGUE.recipes[asset].scope, key)
        # What waits for other work stays undone for as long as that does, and no longer.
        if partition and not (state := resolver.state(asset, partition)).waits_for:
            held[asset, key] = f"{record.storage_id} {_work(state)}"
    Shown(instance).mark(held, CANCELLED)


def without_cancelled(
    instance: dg.DagsterInstance, states: list[State], since: dg.RunRecord | None
) -> list[State]:
    """Leaves out work that was cancelled after a given run, unless its inputs have changed."""
    held = Shown(instance).of(map(place_of, states), CANCELLED)

    def is_held(state: State) -> bool:
        run, _, work = held.get(place_of(state), "0").partition(" ")
        return int(run) > (since.storage_id if since else 0) and work == _work(state)

    return [state for state in states if not is_held(state)]


def due_runs(instance: dg.DagsterInstance, states: Iterable[State]) -> list[DueRun]:
    """The runs that can start now, earliest scope first. `states` are in building order.

    An asset joins a run when all that it waits for is in the same run. The rest fall due later.
    """
    states = list(states)
    settled = (state for state in states if state.status in (Status.CURRENT, Status.SKIPPED))
    unshown = {state.label for state in Shown(instance).differing(settled)}
    runs: dict[tuple[Partition, str], dict[tuple[str, Partition], State]] = {}
    for state in states:
        recipe = CATALOGUE.recipes[state.asset]
        members = runs.setdefault((state.partition, job_name(recipe)), {})
        can_start = state.pending and all(waited in members for waited in state.waits_for)
        # Dagster calls an asset unsynced if it was shown before one of its inputs.
        follows = state.status is Status.CURRENT and any(
            (read.asset, state.partition) in members for read in recipe.reads
        )
        if can_start or follows or state.label in unshown:
            members[state.asset, state.partition] = state
    # A term that waits for its year's roster does not wait for the year's fits as well.
    awaited = {w for s in states if s.partition.scope is Scope.TERM for w in s.waits_for}
    for (partition, job), members in runs.items():
        if partition.scope is not Scope.TERM and members.keys() & awaited:
            runs[partition, job] = {place: members[place] for place in members if place in awaited}
    due = [DueRun(job, p, tuple(members.values())) for (p, job), members in runs.items() if members]
    return sorted(due, key=lambda run: (list(Scope).index(run.partition.scope), run.partition.key))
