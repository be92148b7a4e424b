"""The one judge of what is current.

From the inbox, the policy and the receipts it works out the key that each asset's version should
have. `run`, `status`, the loader and the sensor all ask it, and keep no plan of their own.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.base.store.hashing import digest
from rt_platform.base.store.memo import Memo
from rt_platform.base.store.pins import Pin, slot
from rt_platform.base.store.receipt import Basis, Outcome
from rt_platform.base.store.trail import Address
from rt_platform.base.store.version import Version
from rt_platform.engine.graph.basis import (
    NoBasis,
    frozen_version,
    input_versions,
    needs_data_to_fit,
)
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.consent import Withdrawals
from rt_platform.engine.graph.grounds import Grounds
from rt_platform.engine.graph.periods import ROOT_ASSET, Periods
from rt_platform.engine.graph.recipe import Need, Read, Recipe
from rt_platform.engine.graph.state import State, Status, what_changed
from rt_platform.errors import ConsentError, DamagedError, InputError, PlatformError
from rt_platform.workspace import Workspace

_STATUS_OF = {
    Outcome.PUBLISHED: Status.CURRENT,
    Outcome.REJECTED: Status.BLOCKED,
    Outcome.SKIPPED: Status.SKIPPED,
}


class Resolver:
    """A snapshot of a workspace. Make a new one after anything is built."""

    def __init__(self, workspace: Workspace, catalogue: Catalogue) -> None:
        self.workspace = workspace
        self.catalogue = catalogue
        self.store = workspace.store
        self.periods = Periods(workspace)
        self.grounds = Grounds(catalogue, self.periods, lambda t: self.state(ROOT_ASSET, t).version)
        # By table, the versions that the loader has read through this snapshot.
        self.loaded: dict[str, set[Address]] = defaultdict(set)
        self._newly_intact: list[Path] = []
        self._states: dict[tuple[str, Partition], State] = {}

    @property
    def withdrawals(self) -> Withdrawals:
        return self.grounds.withdrawals

    def state(self, asset: str, partition: Partition) -> State:
        if (asset, partition) not in self._states:
            recipe = self.catalogue.recipes[asset]
            try:
                state = self._pinned(recipe, partition) or self._unpinned(recipe, partition)
            except NoBasis as obstacle:
                state = State(asset, partition, **obstacle.fields)
            except (ConsentError, DamagedError, InputError) as error:
                state = State(asset, partition, Status.BLOCKED, str(error))
            self._states[asset, partition] = state
        return self._states[asset, partition]

    def states(self, assets: Iterable[str], within: str | None = None) -> list[State]:
        """Each partition of these assets, or those within one year, term or cohort."""
        return [
            self.state(asset, partition)
            for asset in assets
            for partition in self.periods.partitions(self.catalogue.recipes[asset].scope)
            if self.periods.within(partition, within)
        ]

    def with_upstream(
        self, assets: Sequence[str], within: str | None, *, earlier_terms: bool = True
    ) -> list[State]:
        """These assets' partitions and every partition that they read, in building order."""
        # A run of everything for one term is a run of the term's assets. A named one is never left.
        groups = [assets] if {*assets} >= {*self.catalogue.default_assets()} else zip(assets)
        chosen = [s for g in groups for s in self.states(g, within) or self.overlapping(g, within)]
        wanted = {(state.asset, state.partition): state for state in chosen}
        readers = list(wanted)
        for asset, partition in readers:
            if self._pin_of(recipe := self.catalogue.recipes[asset], partition):
                continue  # it needs nothing, though a later release may give it new inputs
            for read, state in self.inputs(recipe, partition):
                place = state.asset, state.partition
                is_optional = self.catalogue.recipes[read.asset].on_request
                if not (place in wanted or is_optional) and (earlier_terms or not read.looks_back):
                    wanted[place] = state
                    readers.append(place)
        order = list(self.catalogue.recipes)
        return sorted(wanted.values(), key=lambda s: (order.index(s.asset), s.partition))

    def overlapping(self, assets: Iterable[str], name: str | None) -> list[State]:
        """Each partition of these assets that shares a term with a year, term or cohort."""
        return [s for s in self.states(assets) if self.periods.overlaps(s.partition, name)]

    def inputs(self, recipe: Recipe, partition: Partition) -> list[tuple[Read, State]]:
        """The state of each partition that each of a recipe's reads covers."""
        reads = self._reads(recipe, partition)
        return [(read, state) for read in reads for state in self._input_states(read, partition)]

    def _input_states(self, read: Read, partition: Partition) -> list[State]:
        return [self._state_as_input(read, upstream) for upstream in self._covered(read, partition)]

    def _state_as_input(self, read: Read, partition: Partition) -> State:
        """Nothing waits for an asset that is built only on request."""
        state = self.state(read.asset, partition)
        if self.catalogue.recipes[read.asset].on_request and state.status is not Status.CURRENT:
            reason = f"it is built on request: `rt-platform run --select {read.asset}`."
            return State(read.asset, partition, Status.SKIPPED, reason)
        if read.need is Need.LAST_GOOD and (state.status is Status.BLOCKED or state.withheld):
            log = self.store.publications(read.asset, partition.key)
            stands = state.withheld or (log and log[-1].key)  # or it lapsed before it was blocked
            last = self.grounds.last_intact(read.asset, partition.key) if stands else None
            return replace(state, version=last)
        return state

    def footing(self, assets: Iterable[str], partition: str) -> str:
        """A digest of the files, policy values and closures that these assets finally rest on.

        Building moves none of it, and nor does a comment in the policy or a file that is touched.
        """
        pinned, grounds = {pin.made_at.isoformat() for pin in self.periods.closed.values()}, set()
        for state in self.with_upstream(sorted(assets), partition):
            recipe = self.catalogue.recipes[state.asset]
            with suppress(NoBasis, PlatformError):
                if not self._pin_of(recipe, state.partition):
                    grounds.add(self.grounds.basis(recipe, state.partition).key)
        return digest(sorted(grounds | pinned))

    def _reads(self, recipe: Recipe, partition: Partition) -> tuple[Read, ...]:
        """A frozen model does not wait for what it was fitted on."""
        policy = self.periods.policy_for(partition)
        reads = tuple(r for r in recipe.reads if r.when is None or r.when(policy, partition))
        if needs_data_to_fit(recipe):
            with suppress(NoBasis):
                if frozen_version(self.periods, recipe, partition) is None:
                    return reads
        return tuple(read for read in reads if read.need is not Need.TO_FIT)

    def _covered(self, read: Read, partition: Partition) -> list[Partition]:
        if read.previous_term:
            return self.periods.term_before(partition)
        if read.calibrated:
            return self.periods.calibrated_on(partition)
        covered = self.periods.earlier if read.earlier else self.periods.overlapping
        return covered(partition, self.catalogue.recipes[read.asset].scope)

    def _pin_of(self, recipe: Recipe, partition: Partition) -> Pin | None:
        place, closures = slot(recipe.name, partition.key), self.periods.closures(partition)
        return next((p for p in closures if p.versions.get(place) or place in p.not_issued), None)

    def _pinned(self, recipe: Recipe, partition: Partition) -> State | None:
        place, pin = slot(recipe.name, partition.key), self._pin_of(recipe, partition)
        if pin is None:
            return None  # it is open, or newer than the closure and made from what that pinned
        if reason := pin.not_issued.get(place):
            raise NoBasis(Status.SKIPPED, reason, withheld=place in pin.withheld)
        version = self.store.surviving(recipe.name, partition.key, pin.versions[place])
        if version is None or not self._is_intact(version):
            raise DamagedError(
                f"its version in the closed {pin.name} is damaged. Run `rt-platform verify`, "
                "and restore what it names from a backup."
            )
        return self._stored(partition, version.receipt.basis, version)

    @cached_property
    def _intact(self) -> Memo:
        return Memo(self.store.root, "intact")

    def _is_intact(self, version: Version) -> bool:
        """Closed years add up, so each is hashed once. The loader still hashes what it reads."""
        if self._intact.has(version.folder):
            return True
        if intact := not version.faults():
            self._newly_intact.append(version.folder)
        return intact

    def remember_intact(self) -> None:
        self._intact.add(self._newly_intact)

    def _unpinned(self, recipe: Recipe, partition: Partition) -> State:
        basis = self.basis(recipe, partition)
        pointer = self.store.pointer(recipe.name, partition.key)
        if pointer.crashed == basis.key:
            return State(recipe.name, partition, Status.BLOCKED, pointer.crash_reason, basis)
        try:
            version = self.store.version(recipe.name, partition.key, basis.key)
            if version and (faults := version.faults()):
                raise DamagedError(faults[0])
        except DamagedError as damage:
            return State(recipe.name, partition, Status.STALE, f"it is damaged: {damage}", basis)
        published = version and version.receipt.outcome is Outcome.PUBLISHED
        if version and (pointer.published == basis.key or not published):
            state = self._stored(partition, basis, version)
            closure = self.periods.closure(partition)
            if closure and state.status is Status.BLOCKED and recipe.is_held_by_closing:
                return replace(state, reason=f"{state.reason} To mend it, reopen {closure.name}.")
            return state
        if version and (lost := self.grounds.losses(recipe, version, accepted=False)):
            reason = " ".join(loss.describe() for loss in lost[:5])
            return State(recipe.name, partition, Status.BLOCKED, reason, basis)
        last = self.grounds.last_good(recipe.name, partition.key)
        if last is None:
            return State(recipe.name, partition, Status.MISSING, "", basis, version)
        reason = "; ".join(what_changed(last.receipt.basis, basis)[:5]) or "it was reopened"
        return State(recipe.name, partition, Status.STALE, f"{reason}.", basis, version)

    @staticmethod
    def _stored(partition: Partition, basis: Basis, version: Version) -> State:
        status = _STATUS_OF[version.receipt.outcome]
        return State(basis.asset, partition, status, version.receipt.reason, basis, version)

    def basis(self, recipe: Recipe, partition: Partition) -> Basis:
        """What today's code would build from, also where a closure holds an older version."""
        self.grounds.skip_if_idle(recipe, partition)
        is_empty = partition.scope is Scope.COHORT and not partition.year_level
        reads = (Read(ROOT_ASSET),) if is_empty else self._reads(recipe, partition)
        if recipe.reads and not reads:
            raise NoBasis(Status.SKIPPED, "the policy does not ask for it.")
        states = {read: self._input_states(read, partition) for read in reads}
        inputs = input_versions(self.catalogue, self.store, recipe, partition, states)
        if is_empty:
            raise NoBasis(Status.SKIPPED, "the cohort has no rows.")
        return self.grounds.basis(recipe, partition).model_copy(update={"inputs": inputs})
