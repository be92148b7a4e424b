"""A file that was cut short at a line's end reads well, so each is set beside its last version."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import pandas as pd

from rt_platform.base.inputs.coded import is_among, run_starts
from rt_platform.base.policy.decisions import is_in
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.frames import decoded
from rt_platform.base.store.version import Version
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.consent import Withdrawals

_CHILD = ["student_id", "source_file"]
_SITTING = ["student_id", "probe"]


@dataclass(frozen=True)
class Loss:
    """A replaced file that lacks more of its children, or their answers, than the policy allows."""

    file: str
    had: int
    keeps: int
    unit: str

    def is_accepted(self, policy: Policy) -> bool:
        accepted = policy.redelivery.accepted
        return any((entry.file, entry.keeps) == (self.file, self.keeps) for entry in accepted)

    def describe(self) -> str:
        return (
            f"{self.file} had {self.had:,} {self.unit}, and its replacement keeps {self.keeps:,} "
            "of them. If it was cut short or its ids were rewritten, deliver it again. If it is "
            f'right, add [[redelivery.accepted]] to policy.toml, with file = "{self.file}", '
            f"keeps = {self.keeps}, a reason and approved_by."
        )


def losses(
    catalogue: Catalogue,
    old: Version,
    new: Version,
    policy: Policy,
    withdrawals: Withdrawals,
    issued: Version | None,
) -> Iterator[Loss]:
    """A child who moved to another file of the same delivery is not lost.

    Nor is a late child who is among the `issued`, now that their term has been closed again.
    """
    before, after = ({s.name: s.sha256 for s in v.receipt.basis.sources} for v in (old, new))
    aside = policy.responses.files_set_aside
    replaced = {name for name in before if before[name] != after.get(name) and name not in aside}
    arrived = {name for name in after if after[name] != before.get(name)}
    if not replaced or not arrived:
        return
    # No gate has judged these tables' ids, so no later file need have them.
    unjudged = [table.name for table in catalogue.tables.values() if table.unjudged]
    had, has = _in_files(_children(old, unjudged), replaced), _in_files(_children(new), arrived)
    had = had.drop(_in_files(had, aside).index)
    had = had[~withdrawals.among(had["student_id"])]
    renamed = has.loc[~has["file"].isin(before), "student_id"]
    # A file that is gone, and none of whose children is in a new one, was taken away.
    had = had[had["file"].isin({*after, *had.loc[is_among(had["student_id"], renamed), "file"]})]
    present = pd.concat([has, _children(issued, unjudged)]) if issued else has
    had = had.assign(had=1, keeps=is_among(had["student_id"], present["student_id"]))
    share = policy.redelivery.max_lost_share
    yield from _short(had, share, "children", "student_id")
    if "probe" in old.column_names(old.receipt.basis.asset):
        stayed = had[is_among(had["student_id"], has["student_id"])]
        yield from _answers_lost(stayed[[*_CHILD, "file"]], old, new, arrived, share)


def _answers_lost(
    stayed: pd.DataFrame, old: Version, new: Version, arrived: set[str], share: float
) -> Iterator[Loss]:
    """The probes of the children who stayed, and the scored rows of the probes that stayed."""
    then, aside_then = _scored(old, set(stayed["file"].unique()))
    now, aside_now = _scored(new, arrived)
    newly_aside = aside_now.index[aside_now.sub(aside_then, fill_value=0)[aside_now.index] > 0]
    then = then[~then["source_file"].isin(newly_aside)].merge(stayed)
    kept = now.groupby(_SITTING)["n_rows"].sum().rename("keeps")
    both = then.join(kept, on=_SITTING)
    probes = both.assign(had=1, keeps=both["keeps"].notna())
    yield from _short(probes, share, "children's probes", *_SITTING)
    rows = both.dropna(subset="keeps").rename(columns={"n_unique": "had"})
    yield from _short(rows, share, "scored rows", *_SITTING, once=False)


def _short(
    counts: pd.DataFrame, share: float, unit: str, *key: str, once: bool = True
) -> Iterator[Loss]:
    """One school's member or sheet may be cut short, and be a small share of the whole file."""
    for whole in ("file", "source_file"):
        each = counts.groupby([whole, *key]).agg({"had": "sum", "keeps": "max"})
        sums = (each.clip(upper=1) if once else each).groupby(whole).sum()
        short = sums[sums["had"] - sums["keeps"] > share * sums["had"]]
        yield from (Loss(name, int(n), int(kept), unit) for name, n, kept in short.itertuples())
        counts = counts[~counts["file"].isin(short.index)]


def _children(version: Version, but: Collection[str] = ()) -> pd.DataFrame:
    names = [name for name in version.tables_with(*_CHILD) if name not in but]
    tables = [version.read(name, _CHILD).to_pandas() for name in names]
    pairs = [decoded(table.iloc[run_starts(table, _CHILD)].dropna()) for table in tables]
    return pd.concat(pairs or [pd.DataFrame(columns=_CHILD, dtype="str")]).drop_duplicates(
        ignore_index=True
    )


def _scored(version: Version, files: Collection[str]) -> tuple[pd.DataFrame, pd.Series]:
    """In these files, the scored rows of each child and probe, and the rows that are set aside."""
    key = ["source_file", *_SITTING]
    rows = version.read(version.receipt.basis.asset, [*key, "score", "skipped_as"]).to_pandas()
    rows = _in_files(rows, files)
    aside = rows.loc[rows["skipped_as"].isin(["set_aside"]), "source_file"].astype("str")
    rows = rows[rows["score"].notna()].assign(n_rows=1, n_unique=rows["skipped_as"].isna())
    counts = rows.groupby(key, observed=True)[["n_rows", "n_unique"]].sum()
    return decoded(counts.reset_index()), aside.value_counts()


def _in_files(rows: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """The rows of these files and of their members or sheets, with that `file`."""
    parts = rows["source_file"].unique()
    wholes = {part: part for part in parts if part in names}
    others = [name for name in names if name not in wholes]
    wholes |= {p: n for p in parts if p not in wholes for n in others if is_in(p, n)}
    rows = rows[rows["source_file"].isin(list(wholes))]
    return rows.assign(file=rows["source_file"].map(wholes).astype("str"))
