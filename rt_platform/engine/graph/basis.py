"""The stored versions that an asset partition would be built from, or why there are none."""

from typing import Any

from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.base.store.pins import PinKind, slot
from rt_platform.base.store.receipt import FrozenVersion, InputVersion
from rt_platform.base.store.store import Store
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.periods import Periods
from rt_platform.engine.graph.recipe import Need, Read, Recipe
from rt_platform.engine.graph.state import State, Status


class NoBasis(Exception):
    """An asset partition that cannot be built as things stand, with its state's fields."""

    def __init__(self, status: Status, reason: str, **details: Any) -> None:
        self.fields = {"status": status, "reason": reason, **details}


def input_versions(
    catalogue: Catalogue,
    store: Store,
    recipe: Recipe,
    partition: Partition,
    states: dict[Read, list[State]],
) -> tuple[InputVersion, ...]:
    """What a build would read, given the state of each partition that each read covers."""
    pairs = [(read, state) for read, covered in states.items() for state in covered]
    for read, state in pairs:
        if state.status is Status.BLOCKED and not read.need.is_tolerant:
            raise NoBasis(Status.BLOCKED, state.cause, inherited=True)
    for read, state in pairs:
        if state.withheld and not read.need.is_tolerant:
            raise NoBasis(Status.SKIPPED, state.cause, inherited=True, withheld=True)
    needed = (Need.REQUIRED, Need.TO_FIT)
    required = {read: covered for read, covered in states.items() if read.need in needed}
    for read, covered in required.items():
        if all(state.status is Status.SKIPPED for state in covered):
            reason = covered[0].cause if covered else f"{read.asset} has no partition here."
            raise NoBasis(Status.SKIPPED, reason, inherited=True)
    if unbuilt := [state for _, state in pairs if state.pending]:
        built_before = store.pointer(recipe.name, partition.key).published
        raise NoBasis(
            Status.STALE if built_before else Status.MISSING,
            f"it waits for {unbuilt[0].label}.",
            waits_for=tuple(dict.fromkeys((s.asset, s.partition) for s in unbuilt)),
        )
    for read, covered in required.items():
        current = [state for state in covered if state.status is Status.CURRENT]
        if all(_has_no_rows(catalogue, read, state, partition) for state in current):
            reason = f"{read.table} has no rows for {partition.year_level}."
            raise NoBasis(Status.SKIPPED, reason)
    return tuple(
        _input_version(catalogue, recipe, read, state, partition)
        for read, state in pairs
        # A term that only another year level sat changes nothing here.
        if not (
            state.partition.scope is Scope.TERM and _has_no_rows(catalogue, read, state, partition)
        )
    )


def _has_no_rows(catalogue: Catalogue, read: Read, state: State, reader: Partition) -> bool:
    """Whether a current input has nothing for the reader's year level."""
    level, version = catalogue.year_level_read(read, reader), state.version
    if level is None or version is None or state.status is not Status.CURRENT:
        return False
    return version.receipt.rows(read.table, level) == 0


def _input_version(
    catalogue: Catalogue, recipe: Recipe, read: Read, state: State, reader: Partition
) -> InputVersion:
    level = catalogue.year_level_read(read, reader)
    # A rejected version holds only the tables that show why it was rejected.
    held = state.version if state.version and read.table in state.version.receipt.tables else None
    absent = state.status is not Status.CURRENT
    # Closing rewords why these are skipped, and that must not make their reader stale.
    is_reworded = state.status is Status.SKIPPED and (
        catalogue.recipes[read.asset].late or not recipe.closable
    )
    return InputVersion(
        table=read.table,
        partition=state.partition.key,
        columns=read.columns,
        files=read.files,
        year_level=level,
        previous_term=read.previous_term,
        earlier=read.earlier,
        version=held.key if held else None,
        content=held.receipt.content(read.table, read.columns, level, read.files) if held else None,
        absent=state.status if absent else None,
        reason=state.reason
        if absent and not is_reworded and read.need is not Need.LAST_GOOD
        else "",
        inherited=state.inherited,
        withheld=state.withheld,
    )


def frozen_version(periods: Periods, recipe: Recipe, partition: Partition) -> FrozenVersion | None:
    """The calibration that the policy has a cohort scored from, if any."""
    name = periods.policy_for(partition).calibration.frozen.get(partition.cohort)
    if name is None:
        return None
    pins = (p for p in periods.pins if p.kind is PinKind.FROZEN and p.name == name)
    if (pin := next(pins, None)) is None:
        raise NoBasis(
            Status.BLOCKED,
            f"policy.toml, calibration.frozen: nothing is frozen as {name}. "
            f"Remove the entry, run, then `rt-platform freeze COHORT {name}`.",
        )
    source = f"{pin.cohort}.{partition.year_level}"
    place = slot(recipe.name, source)
    if place not in pin.versions:
        is_new_level = not any(frozen.endswith(f"/{source}") for frozen in pin.versions)
        if is_new_level or recipe.name in pin.unfrozen or needs_data_to_fit(recipe):
            return None  # it was not there to be frozen, so it is fitted as usual
        raise NoBasis(Status.SKIPPED, f"the calibration {name} has no {recipe.name} {source}.")
    if key := pin.versions[place]:
        left = periods.workspace.store.surviving(recipe.name, source, key)
        return FrozenVersion(name=name, partition=source, version=left.key if left else key)
    if source == partition.key:
        return None  # a withdrawal erased it, and this build takes its place
    raise NoBasis(Status.BLOCKED, f"a withdrawal erased {place} of {name}. Build that first.")


def needs_data_to_fit(recipe: Recipe) -> bool:
    return any(read.need is Need.TO_FIT for read in recipe.reads)
