"""The store's JSON files. Each opens with a seal: the SHA-256 of every byte after it."""

import hashlib
import json
import os
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

from rt_platform.errors import DamagedError, PlatformError

FORMAT = 1


def now() -> datetime:
    return datetime.now(UTC)


def write_durably(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that a crash leaves the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        flush(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    flush(path.parent)


def flush(path: Path) -> None:
    """Wait until a file or folder is on disk; a rename must not outlive a power cut alone."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _seal(body: bytes) -> bytes:
    return b'{"seal": "%s",' % hashlib.sha256(body).hexdigest().encode()


class Part(BaseModel):
    """A piece of a record."""

    model_config = ConfigDict(frozen=True, ser_json_inf_nan="strings", defer_build=True)


class Record(Part):
    """A whole file."""

    format: int = FORMAT

    def write(self, path: Path) -> None:
        body = self.model_dump_json(indent=1).encode().removeprefix(b"{")
        write_durably(path, _seal(body) + body)

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls._parsed(path, path.read_bytes())

    @classmethod
    @lru_cache(maxsize=512)  # each step asks again for the receipts of all that is upstream
    def _parsed(cls, path: Path, content: bytes) -> Self:
        seal_length = len(_seal(b""))
        if content[:seal_length] != _seal(content[seal_length:]):
            raise DamagedError(f"{path} has changed since it was written.")
        fields = json.loads(content)
        if fields["format"] > FORMAT:
            raise PlatformError(
                f"{path} has store format {fields['format']}, and this release reads up to "
                f"{FORMAT}. Upgrade rt-platform."
            )
        return cls.model_validate(fields)
