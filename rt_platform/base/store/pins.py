"""Named sets of versions that later files and policy do not move."""

from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from pydantic import model_validator

from rt_platform.base.store import older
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
    # By slot. A key stands for its redacted copies too. None is an erased version, whose place
    # the next build takes.
    versions: dict[str, str | None]
    not_issued: dict[str, str] = {}  # by slot: why the asset had no result on closing
    withheld: tuple[str, ...] = ()  # those of them that were blocked, and not merely skipped
    policy: dict[str, Any] = {}
    terms: tuple[str, ...] = ()
    cohort: str = ""
    unfrozen: tuple[str, ...] = ()  # of a calibration: the assets that it leaves to be fitted

    _from_older = model_validator(mode="before")(older.with_withheld)

    def replacing(self, place: str, key: str | None) -> Self:
        return self.model_copy(update={"versions": self.versions | {place: key}})
