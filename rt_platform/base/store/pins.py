"""Named sets of versions that later files and policy do not move."""

from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from rt_platform.base.store.records import Record


class PinKind(StrEnum):
    CLOSED = "closed"  # named by its term or year
    FROZEN = "frozen"  # named by the user


def slot(asset: str, partition: str) -> str:
    return f"{asset}/{partition}"


class Pin(Record):
    kind: PinKind
    name: str
    made_at: datetime
    # By slot. A key stands for its redacted copies too. The first release left None where a
    # withdrawal erased a version, and the next build fills that.
    versions: dict[str, str | None]
    not_issued: dict[str, str] = {}  # by slot: why the asset had no result on closing
    policy: dict[str, Any] = {}
    terms: tuple[str, ...] = ()
    cohort: str = ""

    def replacing(self, place: str, key: str | None) -> Self:
        return self.model_copy(update={"versions": self.versions | {place: key}})
