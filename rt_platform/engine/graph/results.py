"""A table as a user asks for it: every partition, and only if it is current."""

import logging
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import reduce

import pandas as pd

from rt_platform.achievement.reissue import with_late
from rt_platform.achievement.tables import LOW_RISK
from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.base.schema.table import Table
from rt_platform.base.store.version import Version
from rt_platform.engine.graph.loader import load, usable_versions
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status
from rt_platform.engine.graph.timeline import versions_at
from rt_platform.errors import NotCurrentError

Versions = list[tuple[Partition, Version]]

log = logging.getLogger(__name__)


def read_table(
    resolver: Resolver,
    name: str,
    within: str | None = None,
    *,
    stale_ok: bool = False,
    warn: bool = True,
) -> pd.DataFrame:
    table = resolver.catalogue.declaration(name)
    states = resolver.overlapping([table.asset], within)
    try:
        versions = _versions(resolver, table, states, stale_ok)
        late = list(_late_rows(resolver, table, within, stale_ok))
    except NotCurrentError as refusal:
        raise NotCurrentError(
            f"{refusal}\nMend any cause and `rt-platform run`. Or narrow it with --partition, "
            "or take the last good version with --stale-ok."
        ) from None
    if warn:
        _warn(name, states, versions)
    if not versions and any(state.status is not Status.SKIPPED for state in states):
        raise NotCurrentError(f"{name} has no good version yet.")
    return _whole(resolver, table, versions, late, within)


def read_current(resolver: Resolver, name: str, within: str | None) -> pd.DataFrame:
    """The partitions that are current. The caller must say which those are."""
    table = resolver.catalogue.tables[name]
    late = list(_late_rows(resolver, table, within, stale_ok=True))
    return _whole(resolver, table, _current(resolver, table, within), late, within)


def last_good(resolver: Resolver, name: str) -> dict[Table, Versions]:
    """The current or else last good versions of a table, then of those that fill its columns."""

    def standing(asset: str) -> Iterator[State]:
        """A result that had lapsed, as a release that was taken away has, does not come back."""
        for state in resolver.states([asset]):
            log = resolver.store.publications(asset, state.partition.key)
            if state.status is Status.CURRENT or (log and log[-1].key):
                yield state

    return {
        table: usable_versions(resolver, standing(table.asset), stale_ok=True)
        for table in (resolver.catalogue.tables[name], *_parts(resolver, name))
    }


def read_last_good(resolver: Resolver, name: str, until: str | None = None) -> pd.DataFrame:
    """All of `last_good`, or its partitions up to this one, as schools are to be sent it."""
    (table, versions), *parts = last_good(resolver, name).items()
    chosen = [pair for pair in versions if until is None or pair[0].key <= until]
    return _filled(resolver, load(resolver, table, chosen), dict(parts), unbanded=LOW_RISK)


def _parts(resolver: Resolver, name: str) -> list[Table]:
    return [r.tables[0] for r in resolver.catalogue.recipes.values() if r.fills == name]


def _whole(
    resolver: Resolver,
    table: Table,
    versions: Versions,
    late: Sequence[pd.DataFrame],
    within: str | None,
) -> pd.DataFrame:
    frame = rows_within(resolver, reduce(with_late, late, load(resolver, table, versions)), within)
    parts = _parts(resolver, table.name)
    return _filled(resolver, frame, {part: _current(resolver, part, within) for part in parts})


def _warn(name: str, states: list[State], versions: Versions) -> None:
    for state in states:
        if state.status is not Status.CURRENT:
            log.warning("%s", state.describe())
    for _, version in versions:
        for warning in version.receipt.warnings:
            log.warning("Warning: %s %s: %s", name, version.receipt.basis.partition, warning)


def _current(resolver: Resolver, table: Table, within: str | None) -> Versions:
    states = resolver.overlapping([table.asset], within)
    return usable_versions(resolver, [s for s in states if s.status is Status.CURRENT])


def read_table_as_of(
    resolver: Resolver, name: str, within: str | None, at: datetime
) -> pd.DataFrame:
    """The table as it stood, late children included, less any child who has since withdrawn."""
    table, recipes = resolver.catalogue.declaration(name), resolver.catalogue.recipes.values()
    versions = versions_at(resolver, table.asset, within, at)
    if not versions:
        raise NotCurrentError(
            f"{name} had no version at {at:%Y-%m-%d %H:%M %Z}. See `rt-platform history {name}`."
        )
    frame = load(resolver, table, versions)
    for late in (recipe.tables[0] for recipe in recipes if recipe.extends == name):
        rows = load(resolver, late, versions_at(resolver, late.asset, within, at))
        frame = with_late(frame, rows)
    stood = {p: versions_at(resolver, p.asset, within, at) for p in _parts(resolver, name)}
    return _filled(resolver, rows_within(resolver, frame, within), stood)


def _filled(
    resolver: Resolver,
    frame: pd.DataFrame,
    parts: dict[Table, Versions],
    unbanded: str | None = None,
) -> pd.DataFrame:
    """Fill the columns that a later asset supplies, so that the table need not wait for it.

    A row that was made against another band than the table now has fills nothing. One from
    before bands were stored with it fits any band, or only `unbanded`: A2 alone made those marks,
    and is no ground for calling an at-risk child stronger.
    """
    for part, versions in parts.items():
        # A named cohort holds some of the year's children a second time.
        known = load(resolver, part, [(p, v) for p, v in versions if p.cohort in (p.year, p.key)])
        found = frame[list(part.key)].merge(known[list(part.column_names)], how="left")
        if "band" in found:
            found = found[found.pop("band").fillna(unbanded or frame["band"]) == frame["band"]]
        frame = frame.assign(**found.filter(frame.columns).drop(columns=list(part.key)))
    return frame


def _late_rows(
    resolver: Resolver, table: Table, within: str | None, stale_ok: bool
) -> Iterator[pd.DataFrame]:
    """Children who came after a term closed. Those who have had a band are never left out."""
    for late in (r for r in resolver.catalogue.recipes.values() if r.extends == table.name):
        for state in resolver.overlapping([late.name], within):
            if state.status is Status.SKIPPED:
                continue
            if state.unusable and not resolver.grounds.closed_term(state.partition).last_issued(
                late.name
            ):
                log.warning("Late children are left out. %s", state.describe())
                continue
            versions = usable_versions(resolver, [state], stale_ok=stale_ok)
            yield load(resolver, late.tables[0], versions)


def rows_within(resolver: Resolver, frame: pd.DataFrame, within: str | None) -> pd.DataFrame:
    """A cohort's table holds several terms, and a term's several year levels."""
    cohort = resolver.periods.find(Scope.COHORT, within or "")
    for column, value in [
        ("term", within if within in resolver.periods.terms else None),
        ("year_level", cohort and cohort.year_level),
    ]:
        if value and column in frame:
            frame = frame[frame[column] == value]
    return frame.reset_index(drop=True)


def _versions(
    resolver: Resolver, table: Table, states: list[State], stale_ok: bool
) -> list[tuple[Partition, Version]]:
    """A table that shows why an attempt was rejected is given for that attempt too."""
    versions = []
    for state in states:
        if (
            state.version
            and state.status is Status.BLOCKED
            and table.name in state.version.receipt.tables
        ):
            versions.append((state.partition, state.version))
    attempted = {partition for partition, _ in versions}
    rest = [state for state in states if state.partition not in attempted]
    return sorted(
        versions + usable_versions(resolver, rest, stale_ok=stale_ok), key=lambda pair: pair[0]
    )
