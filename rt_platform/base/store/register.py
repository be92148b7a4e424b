"""The withdrawals that a workspace has taken in, as salted hashes. They outlast their lists."""

import hashlib
import secrets
from collections.abc import Iterator, Set
from datetime import datetime

from pydantic import Field

from rt_platform.base.store.records import Record

REGISTER = "withdrawn.json"
LONGEST_PADDED_ID = 16


class Register(Record):
    salt: str = Field(default_factory=lambda: secrets.token_hex(16))
    hashes: tuple[str, ...] = ()  # the ids that have matched a child
    unmatched: dict[str, str] = {}  # those that have not, each with its list
    distinct: tuple[str, ...] = ()  # children who stay, though their id is like a withdrawn one
    reinstated_at: datetime | None = None  # when a withdrawal was last undone
    revision: int | None = 0  # None stands in for a damaged register, and is never written

    def hash(self, student_id: str) -> str:
        return hashlib.sha256(f"{self.salt}{student_id}".encode()).hexdigest()

    def is_among(self, typed: str, hashes: Set[str]) -> bool:
        """Whether an id that may have been retyped has one of these hashes."""
        tried = {typed, *spellings(typed.lower())} if hashes else ()
        return any(self.hash(spelling) in hashes for spelling in tried)


def spellings(loose: str) -> Iterator[str]:
    """What an id may have been before it was retyped. The register has only hashes to try."""
    yield loose
    if loose.isdigit():
        yield from (loose.zfill(width) for width in range(len(loose) + 1, LONGEST_PADDED_ID + 1))
    else:
        yield from (loose.upper(), loose.title())
