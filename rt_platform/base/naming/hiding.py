"""Finds the children's ids in the names of delivered files, before any name is shown or stored.

A word is an id if the file itself, the store or the register of withdrawals has it as one.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

import pyarrow as pa
import pyarrow.parquet as pq

from rt_platform.base.inputs.delivery import READERS, read_part
from rt_platform.base.inputs.inbox import FOLDERS, Hide, Inbox, source_file
from rt_platform.base.inputs.unpacking import Part, unpacked
from rt_platform.base.inputs.wanted import Wanted
from rt_platform.base.naming.aliases import (
    ALIAS,
    Word,
    alias_of,
    is_distinctive,
    key_of,
    with_aliases,
    words,
)
from rt_platform.base.policy.loading import load_policy
from rt_platform.base.policy.model import Policy
from rt_platform.base.store.register import REGISTER, Register
from rt_platform.base.store.store import Store
from rt_platform.errors import DamagedError, InputError, PolicyError

_TABLES = (
    *("roster", "responses.students", "responses.held", "responses.files", "late_responses"),
    *("pat_records.students", "teacher_ratings.students"),
)
# One child's file is among a folder's smallest, so reading stops after so many that are not.
_MOST_MISSES = 3
_MOST_BYTES = 2**20
_MOST_BYTES_UNDER_A_PLAIN_NAME = 2**15
_SHAPE = str.maketrans("012345678", "9" * 9)
_LONG_NUMBER = re.compile(r"(?!20\d\d$)[a-z]{0,3}\d{4,}", re.IGNORECASE)


class _Stamp(NamedTuple):
    """A path, and what changes when its content does."""

    path: Path
    size: int = 0
    changed: int = 0


def _stamp(path: Path) -> _Stamp:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return _Stamp(path)
    return _Stamp(path, status.st_size, status.st_ctime_ns)


def hiding(store: Store, policy: Path, kind: str, files: Sequence[tuple[Path, str]]) -> Hide:
    """What gives these files of one folder, and their members, the names that may be shown."""
    stamped = tuple((_stamp(path), name) for path, name in files)
    return _hiding(
        store, _stamp(policy), _stamp(store.root / REGISTER), _stored(store), kind, stamped
    )


def with_members(path: Path, name: str) -> list[str]:
    """A file's delivered name, or those of its members if it is an archive."""
    if not (name.lower().endswith(".zip") and path.is_file()):
        return [name]
    with suppress(InputError), unpacked(source_file(path, name)) as parts:
        return [part.delivered for part in parts]
    with suppress(BadZipFile, OSError), ZipFile(path) as refused:  # such as for its password
        return [f"{name}/{member}" for member in refused.namelist()] or [name]
    return [name]


def located(inbox: Inbox, store: Store, shown: str) -> Iterator[str]:
    """Where each file or member is whose name has the id that an alias in this text stands for."""
    for path, name in inbox.listed(""):
        for member in with_members(path, name):
            if any(alias_of(word, store) in shown for word in words(member)):
                yield f"{inbox.root}/{member}"


@lru_cache(maxsize=64)
def _hiding(
    store: Store,
    policy: _Stamp,
    register: _Stamp,
    tables: tuple[Path, ...],
    kind: str,
    files: tuple[tuple[_Stamp, str], ...],
) -> Hide:
    withdrawn, found = Register(), set[str]()
    with suppress(FileNotFoundError, DamagedError):
        withdrawn = Register.read(register.path)
    hashes = {*withdrawn.hashes, *withdrawn.unmatched}

    def is_id(word: Word) -> bool:
        return word.key in found or (
            word.is_distinctive
            and (word.key in _known(tables) or withdrawn.is_among(word.text, hashes))
        )

    seen, unread, n_misses = set[str](), list[Word](), 0
    for sizes, stamp, name in sorted((_sizes(*file), *file) for file in files):
        if all(any(map(is_id, words(part))) for _, part in sizes):
            continue
        own, ids, doubtful = _read(stamp, name, kind, policy)
        found |= own
        seen |= ids
        unread += doubtful
        if (n_misses := 0 if own else n_misses + bool(ids)) == _MOST_MISSES:
            break
    found |= _like_ids(unread, seen, tables, store) if unread else set()
    return cache(lambda name: with_aliases(name, is_id, store))


def _like_ids(
    unread: list[Word], seen: set[str], tables: tuple[Path, ...], store: Store
) -> set[str]:
    """Nothing says whose an unreadable file is, so there it is enough to look like an id.

    But a school's id is none, and a name stays as it has been stored, with or without an alias.
    """
    shapes = {key.translate(_SHAPE) for key in seen | _known(tables)}
    alike = {
        word.key
        for word in unread
        if (word.key.translate(_SHAPE) in shapes if shapes else _LONG_NUMBER.fullmatch(word.text))
    }
    names = _texts(tables, "source_file")
    passed = {word.key for name in names for word in words(name)}
    if aliased := " ".join(name for name in names if ALIAS in name):
        alike |= {word.key for word in unread if alias_of(word, store) in aliased}
    return alike - passed - {*map(key_of, _texts(tables, "school_id"))}


def _worth_reading(parts: list[Part]) -> list[Part]:
    """The smallest first. One that cannot be read costs nothing to try."""

    def is_small(part: Part) -> bool:
        is_plain = not any(word.is_distinctive for word in words(part.name))
        return part.size <= (_MOST_BYTES_UNDER_A_PLAIN_NAME if is_plain else _MOST_BYTES)

    worth = (part for part in parts if part.suffix not in READERS or is_small(part))
    return sorted(worth, key=attrgetter("size"))


@lru_cache(maxsize=2**16)
def _sizes(stamp: _Stamp, name: str) -> list[tuple[int, str]]:
    """The size and name of the file, or of each of its members, that is worth reading."""
    try:
        with unpacked(source_file(stamp.path, name)) as parts:
            return [(part.size, part.name) for part in _worth_reading(parts)]
    except InputError:
        return [(0, member) for member in with_members(stamp.path, name)]


@lru_cache(maxsize=2**16)
def _read(
    stamp: _Stamp, name: str, kind: str, policy: _Stamp
) -> tuple[set[str], set[str], list[Word]]:
    """The ids that its parts are named for, all its ids, and the words of unreadable parts."""
    own, seen, unread, n_misses = set[str](), set[str](), list[str](), 0
    wanted = Wanted.of(kind if kind in FOLDERS else "responses", _policy(policy))
    try:
        with unpacked(source_file(stamp.path, name)) as parts:
            for part in _worth_reading(parts):
                ids = {*map(key_of, ids_in(part, wanted))} - {""}
                named = {w.key for w in words(part.name) if w.is_distinctive or len(ids) == 1} & ids
                own |= named
                seen |= ids
                unread += [part.name] * (not ids)
                if (n_misses := 0 if named else n_misses + bool(ids)) == _MOST_MISSES:
                    break
    except InputError:
        unread += with_members(stamp.path, name)
    return own, seen, [word for each in unread for word in words(each) if word.is_distinctive]


def ids_in(part: Part, wanted: Wanted) -> set[str]:
    """Those of a file that may lack any other column. One that cannot be read has none."""
    ids_alone = replace(
        wanted, required=("student_id",), optional=wanted.names, lenient=wanted.names
    )
    try:
        batches = [batch for source in read_part(part, ids_alone) for batch in source.batches]
    except Exception:  # whatever it is, the build that reads the file will report it
        return set()
    texts = (text for batch in batches for text in batch.columns["student_id"].unique().to_pylist())
    return {text.strip().removesuffix(".0") for text in texts if text}


@lru_cache(maxsize=8)
def _policy(stamp: _Stamp) -> Policy:
    try:
        return load_policy(stamp.path)
    except (PolicyError, OSError):
        return Policy()


def _stored(store: Store) -> tuple[Path, ...]:
    """The published tables that list the children, schools and files that were delivered."""
    return tuple(
        store.folder(asset, partition) / key / f"{table}.parquet"
        for table in _TABLES
        for asset, partition in store.partitions(table.partition(".")[0])
        if (key := store.pointer(asset, partition).published)
    )


@lru_cache(maxsize=2)
def _known(tables: tuple[Path, ...]) -> frozenset[str]:
    """A file that is named for a school is no child's, though a child has the same number."""
    children = frozenset(map(key_of, filter(is_distinctive, _texts(tables, "student_id"))))
    return children.difference(map(key_of, _texts(tables, "school_id")))


def _texts(tables: tuple[Path, ...], column: str) -> set[str]:
    return set[str]().union(*(_column(table, column) for table in tables))


@lru_cache(maxsize=64)
def _column(table: Path, name: str) -> set[str]:
    try:
        coded = pq.ParquetFile(table).read([name])[name].unique()
        return {*coded.cast(pa.string()).to_pylist()} - {None}  # ten times as quick as if coded
    except (OSError, KeyError, pa.ArrowException):  # damage is for the loader to report
        return set()
