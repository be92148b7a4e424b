"""The audit trail: what was done to the store other than building."""

from datetime import datetime

from rt_platform.base.store.records import Record

Address = tuple[str, str, str]  # asset, partition, version


class Event(Record):
    at: datetime
    # closed, reopened, frozen, erased, reinstated, accepted, exported, pruned or replaced
    action: str
    detail: str  # never a student id
    tables: tuple[str, ...] = ()  # those that were exported
    versions: tuple[Address, ...] = ()  # those that were exported or pruned
    # The SHA-256 of each exported file. Its name is not kept: a user may name one for a child.
    files: tuple[str, ...] = ()
