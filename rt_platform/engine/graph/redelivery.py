"""A file that was cut short at a line's end reads well, so each is set beside its last version."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import pandas as pd

from rt_platform.base.policy.model import Policy
from rt_platform.base.store.version import Version
from rt_platform.engine.graph.consent import Withdrawals


@dataclass(frozen=True)
class Loss:
    """A replaced file that lacks more of its children than the policy allows."""

    file: str
    had: int
    keeps: int

    def is_accepted(self, policy: Policy) -> bool:
        accepted = policy.redelivery.accepted
        return any((entry.file, entry.keeps) == (self.file, self.keeps) for entry in accepted)

    def describe(self) -> str:
        return (
            f"{self.file} had {self.had:,} children, and its replacement keeps {self.keeps:,} of "
            "them. If it was cut short or its ids were rewritten, deliver it again. If it is "
            f'right, add [[redelivery.accepted]] to policy.toml, with file = "{self.file}", '
            f"keeps = {self.keeps}, a reason and approved_by."
        )


def losses(
    old: Version, new: Version, policy: Policy, withdrawals: Withdrawals, issued: Version | None
) -> Iterator[Loss]:
    """A child who moved to another file of the same delivery is not lost.

    Nor is a late child who is among the `issued`, now that their term has been closed again.
    """
    before, after = ({s.name: s.sha256 for s in v.receipt.basis.sources} for v in (old, new))
    aside = {entry.file for entry in policy.responses.set_aside}
    replaced = [name for name in before if before[name] != after.get(name) and name not in aside]
    arrived = [name for name in after if after[name] != before.get(name)]
    if not replaced or not arrived:
        return
    old_rows, new_rows = _children(old), _children(new)
    old_rows = old_rows[~withdrawals.among(old_rows["student_id"])]
    old_rows = old_rows[~old_rows["source_file"].isin(_parts(old_rows, aside))]
    present = _in_files(new_rows, arrived)
    if issued:
        present.update(_children(issued)["student_id"])
    renamed = _in_files(new_rows, [name for name in arrived if name not in before])
    by_source = {part: set(ids) for part, ids in old_rows.groupby("source_file")["student_id"]}
    for name in replaced:
        had = _in_files(old_rows, [name])
        if name not in after and had.isdisjoint(renamed):
            continue  # it was taken away, not replaced
        # One school's member or sheet may be cut short, and be a small share of the whole file.
        by_part = {part: by_source[part] for part in _parts(old_rows, [name])}
        share = policy.redelivery.max_lost_share
        whole_is_short = len(had - present) > share * len(had)
        for part, children in ({name: had} if whole_is_short else by_part).items():
            if len(children - present) > share * len(children):
                yield Loss(part, len(children), len(children & present))


def _children(version: Version) -> pd.DataFrame:
    names = ["student_id", "source_file"]
    tables = [version.read(name, names).to_pandas() for name in version.tables_with(*names)]
    pairs = [table.dropna().drop_duplicates().astype("str") for table in tables]
    return pd.concat(pairs or [pd.DataFrame(columns=names, dtype="str")])


def _in_files(rows: pd.DataFrame, names: list[str]) -> set[str]:
    return set(rows.loc[rows["source_file"].isin(_parts(rows, names)), "student_id"])


def _parts(rows: pd.DataFrame, names: Collection[str]) -> list[str]:
    return [part for part in rows["source_file"].unique() if any(is_in(part, n) for n in names)]


def is_in(source_file: str, name: str) -> bool:
    """Whether a row's source is this file of the inbox, or a member or sheet of it."""
    return source_file == name or source_file.startswith((f"{name}/", f"{name}["))
