"""Removes withdrawn children from every version that holds them or was computed from them."""

import logging
import shutil
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import partial

import pandas as pd

from rt_platform.base.policy.layouts import Layout
from rt_platform.base.schema.frames import typed
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result
from rt_platform.base.store.pins import PinKind, slot
from rt_platform.base.store.receipt import InputVersion
from rt_platform.base.store.store import Store
from rt_platform.base.store.version import Version
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.consent import Withdrawals, register_path
from rt_platform.engine.graph.publishing import stage
from rt_platform.engine.graph.recipe import Recipe
from rt_platform.errors import DamagedError, PolicyError
from rt_platform.workspace import Workspace

EVERY_LEVEL = "*"

log = logging.getLogger(__name__)


def erase_withdrawn(workspace: Workspace, catalogue: Catalogue) -> None:
    """Comes first in every run and step. After a crash, the next call finishes the work."""
    store = workspace.store
    try:
        layout = workspace.read_policy().withdrawn
    except PolicyError:
        layout = Layout()  # a typo in the policy must not hold up an erasure
    with store.lock():
        withdrawals = Withdrawals.read(workspace.inbox, store, layout)
        if withdrawals.register.erased:
            return
        withdrawals.register.write(register_path(store))
        versions = sorted(_intact_versions(store), key=partial(_upstream_first, catalogue))
        children = {version.key: _children(version) for version in versions}
        pinned = {key for pin in store.pins() for key in pin.versions.values()}
        doomed = _touched(versions, children, pinned, withdrawals)
        # Downstream goes first: until the last step, a restart can still find every descendant.
        for version in reversed(doomed):
            _erase(workspace, catalogue, version, withdrawals)
        store.sweep()
        store.record("erased", f"A withdrawal of consent erased {len(doomed)} versions.")
        log.warning(
            "A withdrawal of consent erased %d stored versions. The files in the inbox, and any "
            "exports and backups, are yours to clean.",
            len(doomed),
        )
        if children:
            withdrawals.refuse_near_misses(pd.concat(children.values())["student_id"])
        withdrawals.register.model_copy(update={"erased": True}).write(register_path(store))


def _upstream_first(catalogue: Catalogue, version: Version) -> tuple[int, bool, datetime]:
    assets, receipt = list(catalogue.recipes), version.receipt
    place = assets.index(receipt.basis.asset) if receipt.basis.asset in assets else len(assets)
    return place, receipt.basis.frozen is not None, receipt.created_at


def _intact_versions(store: Store) -> Iterator[Version]:
    """A damaged version cannot be shown to be free of the child, so it goes."""
    for folder in store.version_folders():
        try:
            version = Version.open(folder)
            if faults := version.faults():
                raise DamagedError(faults[0])
            yield version
        except DamagedError:
            store.remove(folder)
            store.record("erased", f"Removed the damaged {folder.relative_to(store.root)}.")


def _children(version: Version) -> pd.DataFrame:
    """Each child named in a version, with their year level where the table gives one."""
    names = ["student_id", "year_level"]
    found = [pd.DataFrame(columns=names)]
    for table in version.receipt.tables:
        if "student_id" in version.column_names(table):
            found.append(version.read(table, names).to_pandas().drop_duplicates().astype("str"))
    return pd.concat(found, ignore_index=True).fillna({"year_level": EVERY_LEVEL}).drop_duplicates()


def _touched(
    versions: list[Version],
    children: dict[str, pd.DataFrame],
    pinned: set[str | None],
    withdrawals: Withdrawals,
) -> list[Version]:
    """Versions that name a withdrawn child, and those made from rows that may have held one."""
    levels: dict[str, set[str]] = {}  # by version key: the year levels in which it is touched
    siblings: dict[tuple[str, str], list[Version]] = defaultdict(list)

    def reached(held: InputVersion, version: Version) -> set[str]:
        touched = levels[version.key]
        if held.year_level is None:
            return touched
        return {held.year_level} if touched & {held.year_level, EVERY_LEVEL} else set()

    def inherited(held: InputVersion, is_pinned: bool) -> set[str]:
        """An input is clear only if an untouched version has the very content that was read.

        Once an earlier withdrawal has erased that content, nothing can clear it. Its reader then
        goes too, unless it is pinned and the child is in no other version of that input.
        """
        candidates = siblings[held.asset, held.partition]
        clear = (
            version.receipt.content(held.table, held.columns, held.year_level, held.files)
            for version in candidates
            if held.table in version.receipt.tables and not reached(held, version)
        )
        if held.content is None or held.content in clear:
            return set()
        found = {level for version in candidates for level in reached(held, version)}
        return found if found or (is_pinned and candidates) else {held.year_level or EVERY_LEVEL}

    for version in versions:
        basis, named = version.receipt.basis, children[version.key]
        levels[version.key] = set(named["year_level"][withdrawals.among(named["student_id"])])
        for held in basis.inputs:
            levels[version.key] |= inherited(held, version.key in pinned)
        if basis.frozen and levels.get(basis.frozen.version):
            levels[version.key].add(EVERY_LEVEL)
        siblings[basis.asset, basis.partition].append(version)
    return [version for version in versions if levels[version.key]]


def _erase(
    workspace: Workspace, catalogue: Catalogue, version: Version, withdrawals: Withdrawals
) -> None:
    store, basis = workspace.store, version.receipt.basis
    recipe, place = catalogue.recipes.get(basis.asset), slot(basis.asset, basis.partition)
    pins = [pin for pin in store.pins() if pin.versions.get(place) == version.key]
    successor = None
    if recipe and recipe.redact and any(pin.kind is PinKind.CLOSED for pin in pins):
        successor = _redacted(store, catalogue, recipe, version, withdrawals).key
    for pin in pins:
        store.save_pin(pin.replacing(place, successor))
    if recipe and recipe.scope is Scope.REPORT:
        shutil.rmtree(workspace.reports / basis.partition, ignore_errors=True)
    store.erase(version)


def _redacted(
    store: Store, catalogue: Catalogue, recipe: Recipe, version: Version, withdrawals: Withdrawals
) -> Version:
    """A closed version without the child. Its inbox files may be gone, and its cuts must stay."""
    assert recipe.redact
    receipt = version.receipt
    changes = {"withdrawals": withdrawals.digest, "redacted_from": version.key}
    basis = receipt.basis.model_copy(update=changes)
    copy = store.version(basis.asset, basis.partition, basis.key)
    if copy is None:
        tables = {t.name: typed(t, version.read(t.name).to_pandas()) for t in recipe.tables}
        result = Result(recipe.redact(tables, withdrawals.among), notes=receipt.notes)
        with store.scratch("redaction", basis.key) as scratch:
            staged = stage(
                catalogue, scratch / "out", basis, result, receipt.checks, receipt.run_id
            )
            copy = store.add(scratch / "out", staged)
    store.point_at(copy)
    return copy
