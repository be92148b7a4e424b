"""What changed between a table's last two versions, and whose doing it was."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from rt_platform.base.schema.frames import decoded
from rt_platform.base.schema.partition import Partition
from rt_platform.base.schema.table import Table
from rt_platform.base.store.version import Version
from rt_platform.engine.audit.lineage import ancestry
from rt_platform.engine.audit.releases import Released, releases_behind
from rt_platform.engine.graph.loader import load, usable_versions
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import what_changed
from rt_platform.engine.graph.timeline import tenures, versions_at
from rt_platform.errors import PlatformError

OWN_DATA, SHARED, RELEASE, UNKNOWN = "own_data", "shared_threshold", "release", "unknown"
LABELS = frozenset({"band", "profile", "decision", "risk_band", "state"})  # what schools act on
_WHERE_DELIVERED = {"source_file", "source_row", "source_column"}


@dataclass(frozen=True)
class Difference:
    partition: Partition
    before: Version | None
    after: Version
    reasons: list[str]
    # The table's key; `change`; for a changed row, `column`, `before` and `after`; and for a
    # child's row, `cause`.
    cells: pd.DataFrame
    has_labels: bool
    began: Sequence[Released] = ()
    ended: Sequence[Released] = ()

    @property
    def labels(self) -> pd.DataFrame:
        """The cells in which a child's label changed."""
        is_label = self.cells["column"].isin(LABELS) & ("cause" in self.cells)
        return self.cells[is_label]

    @property
    def summary(self) -> str:
        if self.before is None:
            return "there is no previous version."
        if self.before.key == self.after.key:
            return f"it is the same version, {self.after.key}."
        key = [name for name in self.cells if name not in ("column", "before", "after")]
        parts = [
            f"{len(cells)} {name}{'s' * (len(cells) > 1)} changed{_by_cause(cells)}"
            for name, cells in self.labels.groupby("column")
        ]
        if not parts and self.has_labels:
            parts = ["no label changed"]
        others = pd.concat([self.labels, self.cells])[key].drop_duplicates()
        others = others.iloc[len(self.labels[key].drop_duplicates()) :]
        words = {"changed": "moved in other columns only" if self.has_labels else "changed"}
        parts += [
            f"{len(rows)} row{'s' * (len(rows) > 1)} {words.get(str(kind), kind)}"
            + _by_cause(rows) * (kind == "changed")
            for kind, rows in others.groupby("change")
        ]
        because = "; ".join(self.reasons) or "an earlier version came back"
        versions = f"From {self.before.key} to {self.after.key}"
        return f"{'; '.join(parts) or 'no row changed'}. {versions}, as {because}."


def _by_cause(rows: pd.DataFrame) -> str:
    if "cause" not in rows:
        return ""
    return f" ({', '.join(f'{n} {cause}' for cause, n in rows['cause'].value_counts().items())})"


def differences(
    resolver: Resolver,
    table: Table,
    within: str | None,
    start: datetime | None = None,
    end: datetime | None = None,
) -> Iterator[Difference]:
    """From the versions at `start`, or else the ones before, to those at `end`, or else today's."""
    if start and end and start > end:
        raise PlatformError("--from is later than --to. Swap them.")
    if end:
        later = versions_at(resolver, table.asset, within, end)
    else:
        later = usable_versions(resolver, resolver.overlapping([table.asset], within))
    earlier = dict(versions_at(resolver, table.asset, within, start)) if start else {}
    has_labels = "student_id" in table.key and not LABELS.isdisjoint(table.column_names)
    for partition, after in later:
        before = earlier.get(partition) if start else _version_before(resolver, after, end)
        if before is None or table.name not in before.receipt.tables:
            yield Difference(partition, None, after, [], pd.DataFrame(), has_labels)
            continue
        old, new = (load(resolver, table, [(partition, version)]) for version in (before, after))
        cells = changed_cells(old, new, table)
        then, now = (releases_behind(resolver, version.address) for version in (before, after))
        began, ended = _only_in(now, then), _only_in(then, now)
        if "student_id" in table.key:
            cells["cause"] = RELEASE if began or ended else _causes(resolver, before, after, cells)
        labels_first = (~cells["column"].isin(LABELS)).sort_values(kind="stable").index
        reasons = what_changed(before.receipt.basis, after.receipt.basis)
        yield Difference(
            partition, before, after, reasons, cells.loc[labels_first], has_labels, began, ended
        )


def _only_in(releases: list[Released], others: list[Released]) -> list[Released]:
    decisions = {other.decision for other in others}
    return [release for release in releases if release.decision not in decisions]


def _version_before(resolver: Resolver, version: Version, at: datetime | None) -> Version | None:
    store, (asset, partition, _) = resolver.store, version.address
    keys = [t.key for t in tenures(store, asset, partition) if at is None or t.start <= at]
    others = [key for key in keys if key != store.as_built(*version.address)]
    return store.surviving(asset, partition, others[-1]) if others else None


def changed_cells(old: pd.DataFrame, new: pd.DataFrame, table: Table) -> pd.DataFrame:
    key = list(table.key)
    shared = [name for name in new.columns if name in old.columns and name not in key]
    old, new = decoded(old), decoded(new)
    both = old.merge(new, on=key, how="outer", suffixes=(" before", " after"), indicator=True)
    change = both["_merge"].map({"left_only": "removed", "right_only": "added", "both": "changed"})
    kept = both[change == "changed"]
    pieces = [both[key].assign(change=change)[change != "changed"]]
    for name in shared:
        before, after = kept[f"{name} before"], kept[f"{name} after"]
        moved = (before != after).fillna(True) & ~(before.isna() & after.isna())
        values = {"before": before.astype(object), "after": after.astype(object)}
        pieces.append(kept[key].assign(change="changed", column=name, **values)[moved])
    cells = pd.concat(pieces).sort_index(kind="stable", ignore_index=True)
    return cells.reindex(columns=[*key, "change", "column", "before", "after"])


def _delivered(resolver: Resolver, version: Version) -> pd.DataFrame | None:
    """A hash of each child's delivered cells, in the columns that this version came to read."""
    store, catalogue = resolver.store, resolver.catalogue
    read: dict[tuple[str, str], set[str]] = defaultdict(set)
    nearest: dict[tuple[str, str], Version | None] = {}
    for (asset, partition, key), receipt in ancestry(store, [version.address]).items():
        nearest.setdefault((asset, partition), store.surviving(asset, partition, key))
        for held in receipt.basis.inputs if receipt else ():
            if held.version and catalogue.recipes[held.asset].inbox:
                read[held.table, held.partition].update(
                    held.columns or catalogue.tables[held.table].column_names
                )
    if catalogue.recipes[version.receipt.basis.asset].inbox:
        asset, partition, _ = version.address
        read[asset, partition].update(catalogue.tables[asset].column_names)
    hashes = []
    for (table, partition), columns in read.items():
        source = nearest[table.partition(".")[0], partition]
        if source is None:
            return None
        if "student_id" in catalogue.tables[table].column_names:
            rows = source.read(table, {"student_id", *columns} - _WHERE_DELIVERED).to_pandas()
            cells = pd.util.hash_pandas_object(rows, index=False).groupby(rows["student_id"]).sum()
            hashes.append(cells.reset_index(name="hash").assign(table=table, period=partition))
    return pd.concat(hashes).astype({"student_id": "str"}) if hashes else None


def _causes(
    resolver: Resolver, before: Version, after: Version, cells: pd.DataFrame
) -> pd.Series | str:
    """`own_data` where a child's delivered rows differ. Otherwise only what is shared moved."""
    old, new = _delivered(resolver, before), _delivered(resolver, after)
    if old is None or new is None:
        return UNKNOWN  # an input of the earlier version is no longer stored
    moved = pd.concat([old, new]).drop_duplicates(keep=False)
    own = cells["student_id"].isin(moved["student_id"])
    if "term" in cells:  # a correction to one term is not the child's own data in another
        pairs = pd.MultiIndex.from_frame(cells[["student_id", "term"]])
        own = pd.Series(pairs.isin(zip(moved["student_id"], moved["period"], strict=True)))
    return own.map({True: OWN_DATA, False: SHARED})
