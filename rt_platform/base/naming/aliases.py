"""The words of a file's name that could be a child's id, and the alias that stands for one."""

import hmac
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from rt_platform.base.store.records import write_durably
from rt_platform.base.store.store import Store

ALIAS = "child-"  # and ten letters
SECRET = "aliases.key"
FOLDER = re.compile(r"(?:\d{4}(?:-T\d)?|withdrawn)/")
_PIECE = re.compile(r"\d+|[A-Z]?[a-z]+|[^\W\d_]+")
_MARKS = re.compile(r"[\W_]+")
_LONGEST_ID = 40
_LETTERS = "bcdfghjkmnpqrstvwxyz"  # with no digit, an alias cannot hold another child's id
_UNSAVED_SECRET = secrets.token_bytes(16)


class Word(NamedTuple):
    start: int
    end: int
    text: str
    key: str
    is_distinctive: bool


def key_of(text: str) -> str:
    """An id without what is lost when someone types it into a name: case, marks and first zeros."""
    return _MARKS.sub("", text).lower().lstrip("0")


def is_distinctive(text: str) -> bool:
    """Anything shorter, such as 417 or P25, may as well be a class or a part of an export."""
    return len(text) >= 4 + text.isdigit() and any(map(str.isdigit, text))


@lru_cache(maxsize=2**16)
def words(name: str) -> tuple[Word, ...]:
    """Each stretch of a name, after its term or year, that an id could be. The longest lead."""
    found = []
    pieces = list(_PIECE.finditer(name, folder.end() if (folder := FOLDER.match(name)) else 0))
    for number, first in enumerate(pieces):
        for last in pieces[number:]:
            text = name[first.start() : last.end()]
            if len(text) > _LONGEST_ID or "/" in text:
                break
            found.append(Word(first.start(), last.end(), text, key_of(text), is_distinctive(text)))
    return tuple(sorted(found, key=lambda word: word.start - word.end))


def with_aliases(name: str, is_id: Callable[[Word], bool], store: Store) -> str:
    """`2025-T3/S01234 resit.csv` becomes such as `2025-T3/child-kqzmwbtxrd resit.csv`."""
    ids: list[Word] = []
    for word in filter(is_id, words(name)):
        if all(word.end <= other.start or other.end <= word.start for other in ids):
            ids.append(word)
    for word in sorted(ids, reverse=True):
        name = name[: word.start] + alias_of(word, store) + name[word.end :]
    return name


def alias_of(word: Word, store: Store) -> str:
    """Of the word as it is typed, so that two names never become one."""
    code = hmac.digest(_secret(store), word.text.encode(), "sha256")[:10]
    return ALIAS + "".join(_LETTERS[byte % len(_LETTERS)] for byte in code)


def _secret(store: Store) -> bytes:
    """Ids are few enough to try one by one, so a plain hash would hide none."""
    path = store.root / SECRET
    if not path.exists():
        with suppress(OSError):  # an auditor's copy cannot be written
            store.prepare()
            with store.lock("aliases"):
                if not path.exists():
                    write_durably(path, secrets.token_bytes(16))
    return path.read_bytes() if path.exists() else _UNSAVED_SECRET
