"""Who has withdrawn consent: everyone on a list in the inbox, or in the register."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from rt_platform.base.inputs.cells import loose_ids
from rt_platform.base.inputs.delivery import read_delivery
from rt_platform.base.inputs.inbox import WITHDRAWN, source_file
from rt_platform.base.policy.layouts import Layout
from rt_platform.base.store.hashing import digest
from rt_platform.base.store.records import now
from rt_platform.engine.graph.register import REFUSED, Register, read_register, write_register
from rt_platform.errors import ConsentError, DamagedError, InputError, PolicyError
from rt_platform.workspace import Workspace

LONGEST_PADDED_ID = 16
_LISTED = ["student_id", "source_file", "source_row"]
_ANOTHER_CHILD = "If they are two children, confirm the one who stays: rt-platform reinstate ID."


@dataclass(frozen=True)
class Withdrawals:
    register: Register
    listed: pd.DataFrame  # student_id, source_file, source_row and hash
    lists: frozenset[str]  # the files that were read whole
    faults: tuple[str, ...]  # why a list or the register could not be

    @classmethod
    def read(cls, workspace: Workspace, layout: Layout | None = None) -> Self:
        """All that can be read is applied, whatever else cannot."""
        layout = layout or _layout(workspace)
        faults, lists, rows = [], set(), [pd.DataFrame(columns=_LISTED)]
        try:
            register = read_register(workspace)
        except DamagedError as damage:
            register, faults = Register(revision=None), [str(damage)]
        for path, name in workspace.inbox.entries(WITHDRAWN):
            try:
                file = source_file(path, name)
                rows.append(read_delivery([file], layout, WITHDRAWN, ("student_id",))[_LISTED])
                _refuse_blanks(rows[-1])
                lists.add(file.name)
            except InputError as fault:
                faults.append(str(fault))
        listed = pd.concat(rows, ignore_index=True).dropna().astype({"student_id": "str"})
        listed["hash"] = [register.hash(student_id) for student_id in listed["student_id"]]
        return cls(register, listed, frozenset(lists), tuple(faults))

    @cached_property
    def _awaited(self) -> dict[str, str]:
        """Ids that have matched no child and whose list has gone.

        One that was taken out of a list that is still there was a slip, and binds nobody.
        """
        unmatched = self.register.unmatched.items()
        return {key: file for key, file in unmatched if file != REFUSED and file not in self.lists}

    @cached_property
    def hashes(self) -> frozenset[str]:
        return frozenset([*self.register.hashes, *self._awaited, *self.listed["hash"]])

    @cached_property
    def digest(self) -> str | None:
        """What a delivery's key holds of all this."""
        parts: list[Any] = [sorted(self.hashes), sorted(set(self.listed["hash"]))]
        if self.register.reinstated_at:
            parts.append(self.register.reinstated_at.isoformat())
        return digest(parts) if any(parts) else None

    def require_readable(self) -> None:
        if self.faults:
            raise ConsentError("\n".join(self.faults))

    def among(self, student_ids: pd.Series) -> pd.Series:
        """True where consent has been withdrawn."""
        distinct = student_ids.dropna().unique().tolist() if self.hashes else []
        return student_ids.isin([i for i in distinct if self.register.hash(i) in self.hashes])

    def unmatched(self) -> list[str]:
        """A message for each list row that has withdrawn nobody."""
        rows = self.listed[~self.listed["hash"].isin(self.register.hashes)]
        return [
            f"{_place(row)}: it has matched no child. If the id is mistyped, correct the row. If "
            "the child has yet to be delivered, leave it."
            for row in rows.itertuples()
        ]

    def _staying(self, student_ids: pd.Series) -> pd.Series:
        """Those of these children who could yet be a withdrawn one under another spelling."""
        known = pd.Series(student_ids.dropna().unique(), dtype="str")
        settled = self.hashes.union(self.register.distinct)
        return known[pd.array([self.register.hash(i) not in settled for i in known], dtype=bool)]

    def _lookalikes(self, student_ids: pd.Series, withdrawn: pd.Series) -> pd.Series:
        known = pd.Series(student_ids.dropna().unique(), dtype="str")
        return self._staying(known[loose_ids(known).isin(loose_ids(withdrawn))])

    def near_misses(self, student_ids: pd.Series) -> pd.DataFrame:
        """The list rows that have one of these ids but for leading zeros or case."""
        if self.listed.empty:
            return self.listed
        alike = self._lookalikes(student_ids, self.listed["student_id"])
        return self.listed[loose_ids(self.listed["student_id"]).isin(loose_ids(alike))]

    def refuse_near_misses(self, student_ids: pd.Series) -> None:
        """A list saved by a spreadsheet may say 7 for 007, and so withdraw nobody."""
        for row in self.near_misses(student_ids).itertuples():
            raise ConsentError(
                f"{_place(row)}: a child has this id but for leading zeros or case. If that child "
                f"withdrew, list the id as the exports write it. {_ANOTHER_CHILD}"
            )

    def refuse_respelt(self, rows: pd.DataFrame) -> None:
        """An export saved by a spreadsheet may say 7 for 007, and so bring the child back."""
        withdrawn = {*self.register.hashes, *self._awaited.keys() - set(self.listed["hash"])}
        if not withdrawn:
            return
        staying = self._staying(rows["student_id"])
        respelt = [
            student_id
            for student_id, loose in zip(staying, loose_ids(staying), strict=True)
            if not withdrawn.isdisjoint(map(self.register.hash, _spellings(loose)))
        ]
        for row in rows[rows["student_id"].isin(respelt)].head(1).itertuples():
            raise ConsentError(
                f"{_place(row)}: a withdrawn child has this id but for leading zeros or case. If "
                f"a spreadsheet rewrote it, export the file again. {_ANOTHER_CHILD}"
            )

    def having_met(self, student_ids: pd.Series, *, in_one_term: bool = False) -> Self:
        """These withdrawals, with a register that knows which of them these children match.

        Two spellings that are in one accepted term are two children.
        """
        register = self.register
        known = pd.Series(student_ids.dropna().unique(), dtype="str")
        leavers = known[self.among(known)]
        matched = {*register.hashes, *map(register.hash, leavers)}
        unmatched = self._awaited | {
            row.hash: REFUSED if register.unmatched.get(row.hash) == REFUSED else row.source_file
            for row in self.listed.itertuples()
        }
        unmatched |= dict.fromkeys(self.near_misses(known)["hash"], REFUSED)
        others = self._lookalikes(known, leavers) if in_one_term and len(leavers) else ()
        changes = {
            "hashes": tuple(sorted(matched)),
            "unmatched": {key: file for key, file in unmatched.items() if key not in matched},
            "distinct": tuple(sorted({*register.distinct, *map(register.hash, others)})),
        }
        return replace(self, register=register.model_copy(update=changes))


def reinstate(workspace: Workspace, student_id: str) -> bool:
    """Record that a child has consent after all. False if they only looked like a withdrawn one.

    The errors do not repeat the id, since they may end up in a log.
    """
    with workspace.store.lock():
        withdrawals = Withdrawals.read(workspace)
        withdrawals.require_readable()
        register, listed = withdrawals.register, withdrawals.listed
        for row in listed[listed["student_id"] == student_id].itertuples():
            raise ConsentError(f"{_place(row)} still lists this child. Delete the row first.")
        key, loose = register.hash(student_id), loose_ids(pd.Series([student_id])).item()
        was_withdrawn = key in withdrawals.hashes
        looks_withdrawn = loose in set(loose_ids(listed["student_id"])) or any(
            register.hash(spelling) in withdrawals.hashes - {key} for spelling in _spellings(loose)
        )
        if not was_withdrawn and not looks_withdrawn:
            raise ConsentError(
                "No withdrawn child has this id. Ids are text: check its case and leading zeros."
            )
        changes = {
            "hashes": tuple(other for other in register.hashes if other != key),
            "unmatched": {k: file for k, file in register.unmatched.items() if k != key},
            "distinct": tuple(sorted({*register.distinct, *[key] * looks_withdrawn})),
            "reinstated_at": now(),
        }
        write_register(workspace, register.model_copy(update=changes))
        workspace.store.record(
            "reinstated",
            "Undid a child's withdrawal."
            if was_withdrawn
            else "Confirmed that a child is not the withdrawn one with a like id.",
        )
    return was_withdrawn


def _layout(workspace: Workspace) -> Layout:
    try:
        return workspace.read_policy().withdrawn
    except PolicyError:
        return Layout()  # a typo in the policy must not hold up an erasure


def _place(row: Any) -> str:
    return f"{row.source_file}, row {row.source_row}, column student_id"


def _refuse_blanks(rows: pd.DataFrame) -> None:
    for row in rows[rows["student_id"].isna()].itertuples():
        raise InputError(f"{_place(row)}: the id is blank. Fill it in, or delete the row.")


def _spellings(loose: str) -> Iterator[str]:
    """What an id may have been before it was retyped. The register has only hashes to try."""
    yield loose
    if loose.isdigit():
        yield from (loose.zfill(width) for width in range(len(loose) + 1, LONGEST_PADDED_ID + 1))
    else:
        yield from (loose.upper(), loose.title())
