"""Which of an asset partition's versions was published when."""

from datetime import datetime
from typing import Self

from rt_platform.base.store.records import Part, Record

POINTER = "pointer.json"


class Publication(Part):
    at: datetime
    key: str | None  # None: from then on the partition had no result


class Pointer(Record):
    """The last two published versions, and the last attempt if that crashed."""

    published: str | None = None
    previous: str | None = None
    crashed: str | None = None
    crash_reason: str = ""
    # Oldest first. A key stays here when its version is redacted or pruned.
    log: tuple[Publication, ...] = ()

    def replacing(self, key: str, successor: str | None) -> Self:
        named = [field for field in ("published", "previous") if getattr(self, field) == key]
        return self.model_copy(update=dict.fromkeys(named, successor))
