"""Who has withdrawn consent: everyone on a list in the inbox, or in the register."""

import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd
from pydantic import ValidationError

from rt_platform.base.inputs.cells import loose_ids
from rt_platform.base.inputs.delivery import read_delivery
from rt_platform.base.inputs.inbox import (
    DATED_FOLDERS,
    FOLDERS,
    WITHDRAWN,
    SourceFile,
    is_folder,
    is_stray,
    source_file,
)
from rt_platform.base.policy.layouts import Layouts
from rt_platform.base.store.hashing import digest, remembered_hash
from rt_platform.base.store.records import now
from rt_platform.base.store.register import Register, spellings
from rt_platform.engine.graph.register import REFUSED, read_register, write_register
from rt_platform.errors import ConsentError, DamagedError, InputError, PolicyError
from rt_platform.workspace import Workspace

_NAMED_AS_A_LIST = re.compile(r"withdr[ae]w|consent|opt(ed)?[-_ ]?out", re.IGNORECASE)
_KEEPS_SOME_ROWS = re.compile(r"^[^#\n]*\bkeep\b(?! *= *\{\})", re.MULTILINE)
_ANOTHER_CHILD = "If they are two children, confirm the one who stays: rt-platform reinstate ID."


class ListRow(NamedTuple):
    student_id: str
    loose: str
    file: str
    place: str  # for messages


@dataclass(frozen=True)
class Withdrawals:
    register: Register
    listed: tuple[tuple[str, ListRow], ...]  # each with its id's hash
    lists: frozenset[str]  # the files that were read whole
    faults: tuple[str, ...]  # why a list or the register could not be

    @classmethod
    def read(cls, workspace: Workspace, layout: Layouts | None = None) -> Self:
        """All that can be read is applied, whatever else cannot."""
        layout = layout or _layout(workspace)
        try:
            register, faults = read_register(workspace), []
        except DamagedError as damage:
            register, faults = Register(revision=None), [str(damage)]
        faults += _misplaced_lists(workspace)
        listed, lists = [], set()
        for path, delivered, hide in workspace.inbox.entries(WITHDRAWN):
            name = hide(delivered)
            try:
                if layout is None:
                    raise InputError(f"{name} is not read until policy.toml is mended.")
                file = source_file(path, delivered, hide)
                rows, blanks = _read_list(
                    file, (name, remembered_hash(path)), layout.model_dump_json(exclude_unset=True)
                )
                listed += rows
                for place in blanks:
                    raise InputError(f"{place}: the id is blank. Fill it in, or delete the row.")
                lists.add(name)
            except InputError as fault:
                faults.append(str(fault))
        hashed = tuple((register.hash(row.student_id), row) for row in listed)
        return cls(register, hashed, frozenset(lists), tuple(faults))

    @cached_property
    def _awaited(self) -> dict[str, str]:
        """Ids that have matched no child and whose list has gone.

        One that was taken out of a list that is still there was a slip, and binds nobody.
        """
        unmatched = self.register.unmatched.items()
        return {key: file for key, file in unmatched if file != REFUSED and file not in self.lists}

    @cached_property
    def hashes(self) -> frozenset[str]:
        return frozenset([*self.register.hashes, *self._awaited, *dict(self.listed)])

    @cached_property
    def digest(self) -> str | None:
        """What a delivery's key holds of all this."""
        parts: list[Any] = [sorted(self.hashes), sorted(dict(self.listed))]
        if self.register.reinstated_at:
            parts.append(self.register.reinstated_at.isoformat())
        return digest(parts) if any(parts) else None

    def go_beyond(self, earlier: "Withdrawals") -> bool:
        """Whether these may hold back a child whom those did not."""
        # Until a register is first written, each reading has a salt of its own.
        known = earlier.hashes.union(self.register.hash(r.student_id) for _, r in earlier.listed)
        return not (self.hashes <= known and set(self.faults) <= set(earlier.faults))

    def require_readable(self) -> None:
        if self.faults:
            raise ConsentError("\n".join(self.faults))

    def among(self, student_ids: pd.Series) -> pd.Series:
        """True where consent has been withdrawn."""
        distinct = student_ids.dropna().unique().tolist() if self.hashes else []
        return student_ids.isin([i for i in distinct if self.register.hash(i) in self.hashes])

    def unmatched(self) -> list[str]:
        """A message for each list row that has withdrawn nobody."""
        matched = set(self.register.hashes)
        return [
            f"{row.place}: it has matched no child. If the id is mistyped, correct the row. If "
            "the child has yet to be delivered, leave it."
            for key, row in self.listed
            if key not in matched
        ]

    def _staying(self, children: dict[str, str]) -> dict[str, str]:
        """Those of these children who could yet be a withdrawn one under another spelling."""
        settled = self.hashes.union(self.register.distinct)
        return {i: loose for i, loose in children.items() if self.register.hash(i) not in settled}

    def _lookalikes(self, children: dict[str, str], withdrawn: set[str]) -> dict[str, str]:
        return self._staying({i: loose for i, loose in children.items() if loose in withdrawn})

    def near_misses(self, student_ids: pd.Series) -> list[tuple[str, ListRow]]:
        """The list rows that have one of these ids but for leading zeros or case."""
        listed = {row.loose for _, row in self.listed}
        alike = set(self._lookalikes(_loose(student_ids), listed).values() if listed else ())
        return [(key, row) for key, row in self.listed if row.loose in alike]

    def refuse_near_misses(self, student_ids: pd.Series) -> None:
        """A list saved by a spreadsheet may say 7 for 007, and so withdraw nobody."""
        for _, row in self.near_misses(student_ids):
            raise ConsentError(
                f"{row.place}: a child has this id but for leading zeros or case. If that child "
                f"withdrew, list the id as the exports write it. {_ANOTHER_CHILD}"
            )

    def respelt(self, student_ids: pd.Series) -> pd.Series:
        """An export saved by a spreadsheet may say 7 for 007, and so bring the child back."""
        withdrawn = {*self.register.hashes, *self._awaited.keys() - dict(self.listed).keys()}
        staying = self._staying(_loose(student_ids)) if withdrawn else {}
        respelt = [
            student_id
            for student_id, loose in staying.items()
            if not withdrawn.isdisjoint(map(self.register.hash, spellings(loose)))
        ]
        return student_ids.isin(respelt)

    def refuse_respelt(self, rows: pd.DataFrame) -> None:
        for row in rows[self.respelt(rows["student_id"])].head(1).itertuples():
            raise ConsentError(
                f"{_place(row)}: a withdrawn child has this id but for leading zeros or case. If "
                f"a spreadsheet rewrote it, export the file again. {_ANOTHER_CHILD}"
            )

    def having_met(self, student_ids: pd.Series, *, in_one_term: bool = False) -> Self:
        """These withdrawals, with a register that knows which of them these children match.

        Two spellings that are in one accepted term are two children.
        """
        register = self.register
        leavers = student_ids[self.among(student_ids)].drop_duplicates()
        matched = {*register.hashes, *map(register.hash, leavers)}
        unmatched = self._awaited | {
            key: REFUSED if register.unmatched.get(key) == REFUSED else row.file
            for key, row in self.listed
        }
        unmatched |= {key: REFUSED for key, _ in self.near_misses(student_ids)}
        others: Iterable[str] = ()
        if in_one_term and len(leavers):
            others = self._lookalikes(_loose(student_ids), set(_loose(leavers).values()))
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
        register, listed = withdrawals.register, [row for _, row in withdrawals.listed]
        for row in listed:
            if row.student_id == student_id:
                raise ConsentError(f"{row.place} still lists this child. Delete the row first.")
        key, loose = register.hash(student_id), _loose(pd.Series([student_id]))[student_id]
        was_withdrawn = key in withdrawals.hashes
        looks_withdrawn = any(row.loose == loose for row in listed) or any(
            register.hash(spelling) in withdrawals.hashes - {key} for spelling in spellings(loose)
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


def _misplaced_lists(workspace: Workspace) -> list[str]:
    """None is applied, since a "consent" list may be of those who stay."""
    root = workspace.inbox.root
    beside = [path for path in root.glob("*") if path.name not in FOLDERS]
    beside += [path for kind in DATED_FOLDERS for path in (root / kind).glob("*")]
    beside += [path for kind in DATED_FOLDERS for path in (root / kind).glob("*/[Ww]ithdr[ae]w*")]
    return [
        f"inbox/{name} may list withdrawals, and is not where they are read. If it does, move it "
        f"into inbox/{WITHDRAWN}/. If not, rename it."
        for path in sorted(beside)
        if not is_stray(path.name) and not is_folder(path.parent.name, path.name)
        for name in _names_under(workspace, path)
        if _NAMED_AS_A_LIST.search(name)
    ]


def _names_under(workspace: Workspace, path: Path) -> list[str]:
    place = path.relative_to(workspace.inbox.root)
    return [hide(name) for _, name, hide in workspace.inbox.entries(str(place))]


def _layout(workspace: Workspace) -> Layouts | None:
    """A typo in the policy must not hold up an erasure. But an erasure cannot be undone, and
    without its `keep` a consent sheet would withdraw the children who have consent.
    """
    with suppress(PolicyError):
        return workspace.read_policy().withdrawn
    text = workspace.policy_path.read_text(encoding="utf-8-sig", errors="replace")
    if _KEEPS_SOME_ROWS.search(text):
        return None
    try:
        return Layouts.model_validate(tomllib.loads(text).get(WITHDRAWN, {}))
    except tomllib.TOMLDecodeError:
        return Layouts()
    except ValidationError:
        return None


def _place(row: Any) -> str:
    return f"{row.source_file}, row {row.source_row}, column student_id"


@lru_cache(maxsize=4096)
def _read_list(
    file: SourceFile, _name_and_hash: object, layout: str
) -> tuple[list[ListRow], list[str]]:
    """A list's rows, and the places of those with no id. Every step of a run asks for them."""
    cells = read_delivery([file], Layouts.model_validate_json(layout), WITHDRAWN, ("student_id",))
    blank, loose = cells["student_id"].isna(), _loose(cells["student_id"])
    rows = [
        ListRow(row.student_id, loose[row.student_id], file.name, _place(row))
        for row in cells[~blank].itertuples()
    ]
    return rows, [_place(row) for row in cells[blank].itertuples()]


def _loose(student_ids: pd.Series) -> dict[str, str]:
    """Each id, and what it is without its leading zeros or case."""
    distinct = pd.Series(student_ids.dropna().unique(), dtype="str")
    return dict(zip(distinct.tolist(), loose_ids(distinct).tolist(), strict=True))
