"""Digests of values and files."""

import hashlib
import json
from functools import lru_cache
from pathlib import Path
from typing import Any


def digest(value: Any) -> str:
    """128 bits of the SHA-256 of a JSON value: short enough to read out, too long to collide."""
    return hashlib.sha256(json.dumps(value, separators=(",", ":")).encode()).hexdigest()[:32]


def hash_file(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def remembered_hash(path: Path) -> str:
    """A file's SHA-256, read again only after its change time moves, which no copy can fake."""
    status = path.stat()
    return _hash_as_of(path, status.st_ino, status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=8192)
def _hash_as_of(path: Path, *_identity: int) -> str:
    return hash_file(path)
