"""Turns a judged result into a stored version."""

import platform
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version as installed_version
from pathlib import Path

from rt_platform.base.schema.partition import Partition
from rt_platform.base.schema.result import Result
from rt_platform.base.store.pins import PinKind, slot
from rt_platform.base.store.receipt import Basis, Check, Outcome, Receipt
from rt_platform.base.store.records import now
from rt_platform.base.store.version import Version, slices_of, write_contents
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.periods import Periods
from rt_platform.engine.graph.recipe import Recipe

_LIBRARIES = (
    "rt-platform dagster great-expectations cmdstanpy arviz pandas pyarrow numpy scipy scikit-learn"
)


@cache
def _library_versions() -> dict[str, str]:
    versions = {name: installed_version(name) for name in _LIBRARIES.split()}
    return {"python": platform.python_version(), **versions}


def stage(
    catalogue: Catalogue,
    folder: Path,
    basis: Basis,
    result: Result,
    checks: Sequence[Check],
    run_id: str,
    skipped: str = "",
) -> Receipt:
    """Write a version's files into a new folder. Of a rejected result, only what shows why."""
    faults = [text for check in checks if check.blocking for text in check.messages]
    rejected = any(check.blocks for check in checks)
    frames = {
        table: result.conformed(table)
        for table in catalogue.recipes[basis.asset].tables
        if table.name in result.tables and (table.kept_when_rejected or not rejected)
    }
    return Receipt(
        key=basis.key,
        basis=basis,
        outcome=Outcome.REJECTED if rejected else Outcome.SKIPPED if skipped else Outcome.PUBLISHED,
        created_at=now(),
        run_id=run_id,
        reason=skipped or " ".join(faults),
        tables={t.name: slices_of(frame, catalogue.is_sliced(t)) for t, frame in frames.items()},
        files=write_contents(folder, frames, {} if rejected else result.files),
        checks=tuple(checks),
        notes=dict(result.notes),
        libraries=_library_versions(),
    )


def adopt(periods: Periods, recipe: Recipe, partition: Partition, version: Version) -> None:
    """Make a stored version the asset's latest, and fill any pin that waits for it."""
    store, place = periods.workspace.store, slot(recipe.name, partition.key)
    closure = periods.closure(partition)
    with store.lock():
        store.point_at(version)
        if version.receipt.outcome is Outcome.SKIPPED:
            store.note_no_result(recipe.name, partition.key)
        if version.receipt.outcome is not Outcome.PUBLISHED or not recipe.is_held_by_closing:
            return
        for pin in store.pins():
            closes = pin.kind is PinKind.CLOSED and closure and closure.name == pin.name
            if not pin.versions.get(place) and (closes or place in pin.versions):
                store.save_pin(pin.replacing(place, version.key))
