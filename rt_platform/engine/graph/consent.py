"""Who has withdrawn consent. The store keeps their ids only as salted hashes."""

import hashlib
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd
from pydantic import Field

from rt_platform.base.inputs.cells import loose_ids
from rt_platform.base.inputs.delivery import read_delivery
from rt_platform.base.inputs.inbox import WITHDRAWN, Inbox
from rt_platform.base.policy.layouts import Layout
from rt_platform.base.store.hashing import digest
from rt_platform.base.store.records import Record
from rt_platform.base.store.store import Store
from rt_platform.errors import InputError


class Register(Record):
    """The withdrawals that the store has taken in. They outlast the inbox's lists."""

    salt: str = Field(default_factory=lambda: secrets.token_hex(16))
    hashes: tuple[str, ...] = ()
    erased: bool = True  # False from taking in a withdrawal until its erasure is complete

    def hash(self, student_id: str) -> str:
        return hashlib.sha256(f"{self.salt}{student_id}".encode()).hexdigest()


def register_path(store: Store) -> Path:
    return store.root / "withdrawn.json"


@dataclass(frozen=True)
class Withdrawals:
    register: Register  # with the inbox's lists taken in
    listed: pd.DataFrame  # student_id, source_file, source_row

    @classmethod
    def read(cls, inbox: Inbox, store: Store, layout: Layout) -> Self:
        path = register_path(store)
        register = Register.read(path) if path.exists() else Register()
        listed = _read_lists(inbox, layout)
        if new := set(map(register.hash, listed["student_id"])) - set(register.hashes):
            hashes = tuple(sorted({*register.hashes, *new}))
            register = register.model_copy(update={"hashes": hashes, "erased": False})
        return cls(register, listed)

    @property
    def digest(self) -> str | None:
        listed = sorted(set(map(self.register.hash, self.listed["student_id"])))
        return digest([self.register.hashes, listed]) if self.register.hashes else None

    def among(self, student_ids: pd.Series) -> pd.Series:
        """True where consent has been withdrawn."""
        hashes = set(self.register.hashes)
        distinct = student_ids.dropna().unique() if hashes else []
        return student_ids.isin([i for i in distinct if self.register.hash(i) in hashes])

    def refuse_near_misses(self, student_ids: pd.Series) -> None:
        """A list saved by a spreadsheet may say 7 for 007, and so withdraw nobody."""
        if self.listed.empty:
            return
        known = pd.Series(student_ids.dropna().unique(), dtype="str")
        unmatched = self.listed[~self.listed["student_id"].isin(known)]
        staying = known[~self.among(known)]
        longest = staying.str.len().groupby(loose_ids(staying).astype("str")).max()
        lookalike_length = loose_ids(unmatched["student_id"]).astype(object).map(longest)
        for row in unmatched[
            lookalike_length.astype(float) >= unmatched["student_id"].str.len()
        ].itertuples():
            raise InputError(
                f"{row.source_file}, row {row.source_row}, column student_id: no child has this "
                "id, but one has it with leading zeros or in another case. If that child "
                "withdrew, write the id as the exports do; if not, delete the row."
            )


def _read_lists(inbox: Inbox, layout: Layout) -> pd.DataFrame:
    if not (files := inbox.files(WITHDRAWN)):
        return pd.DataFrame(columns=["student_id", "source_file", "source_row"], dtype="str")
    listed = read_delivery(files, layout, WITHDRAWN, ("student_id",))
    for row in listed[listed["student_id"].isna()].itertuples():
        raise InputError(
            f"{row.source_file}, row {row.source_row}, column student_id: the id is blank. "
            "Fill it in, or delete the row."
        )
    return listed.astype({"student_id": "str"})
