"""The audit trail: what was done to the store other than building."""

from datetime import datetime

from rt_platform.base.store.records import Record


class Event(Record):
    at: datetime
    action: str  # closed, reopened, frozen, thawed, erased, pruned or replaced
    detail: str  # never a student id
