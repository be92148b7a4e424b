"""The files within a delivered file: itself, a .gz file's content, or a .zip file's members."""

import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import PurePosixPath
from typing import IO, Any
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np

from rt_platform.base.inputs import limits
from rt_platform.base.inputs.inbox import SourceFile, is_stray
from rt_platform.errors import InputError

_CHUNK_BYTES = 2**22
_DAMAGE = (BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError)
_HAS_PASSWORD, _IS_UTF8 = 0x1, 0x800  # among a member's flags


@dataclass(frozen=True)
class Part:
    """One file's bytes. A member is named after its archive: `2025-T3/export.zip/a.csv`."""

    name: str
    delivered: str  # the same, with any child's id that it holds; for layouts to match
    suffix: str  # of its format
    size: int  # in bytes; of a .gz file, as packed
    open: Callable[[], Any]
    is_packed: bool = False

    def chunks(self) -> Iterator[bytes]:
        """All its bytes, within the limit: a .gz file does not state how many they are."""
        size = 0
        with self.open() as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                size += len(chunk)
                limits.hold_bytes(self.name, size)
                yield chunk
        if not size:
            raise _empty(self.name)

    @property
    def is_text(self) -> bool:
        return self.suffix in (".csv", ".tsv")

    @cached_property
    def lines(self) -> tuple[int, bool]:
        """How many there are, and whether the last has its end, long before they are parsed."""
        ends, tail = np.zeros(2, dtype=np.int64), b""
        for chunk in self.chunks():
            ends += [np.count_nonzero(np.frombuffer(chunk, np.uint8) == end) for end in b"\n\r"]
            limits.hold_rows(self.name, int(ends.max()) - limits.MAX_HEADER_ROW)
            tail = (tail + chunk[-4:])[-4:]
        is_ended = tail.rstrip(b"\0\x1a").endswith((b"\n", b"\r"))
        return int(ends.max()) + (not is_ended), is_ended

    def seekable(self) -> IO[bytes]:
        """For formats that are read out of order. No unpacked copy is ever put on disk."""
        if not self.is_packed:
            return self.open()
        size = sum(map(len, self.chunks()))
        if size > limits.MAX_UNPACKED_WORKBOOK_BYTES:
            limit = limits.MAX_UNPACKED_WORKBOOK_BYTES / limits.GIB
            raise limits.too_large(self.name, f"{limit:g} GiB for such a file in an archive")
        with self.open() as stream:
            return io.BytesIO(stream.read())


@contextmanager
def opening(name: str) -> Iterator[None]:
    """Say why a file's bytes cannot be had."""
    try:
        yield
    except _DAMAGE:
        raise InputError(
            f"{name}: it cannot be unpacked. If it was cut short, copy it again; if it was packed "
            "in an unusual way, deliver it unpacked."
        ) from None
    except OSError as error:
        raise InputError(
            f"{name}: it cannot be opened ({error.strerror or 'it is damaged'}). Check that it is "
            "there and that you may read it."
        ) from None


@contextmanager
def unpacked(file: SourceFile) -> Iterator[list[Part]]:
    with opening(file.name):
        size, suffix = file.path.stat().st_size, _suffix(file.name)
        if not size:
            raise _empty(file.name)
        limits.hold_bytes(file.name, size)
        if suffix == ".zip":
            with ZipFile(file.path) as archive:
                yield _members(archive, file)
        elif suffix == ".gz":
            inner = _suffix(file.name[: -len(suffix)]) or ".csv"
            unzip = partial(gzip.open, file.path)
            yield [Part(file.name, file.delivered, inner, size, unzip, is_packed=True)]
        else:
            yield [Part(file.name, file.delivered, suffix, size, partial(file.path.open, "rb"))]


def _members(archive: ZipFile, file: SourceFile) -> list[Part]:
    name, hide, members = file.name, file.hide, {}
    for member in archive.infolist():
        path = _path(member)
        steps = [step for step in path.split("/") if step not in (".", "..", "")]
        if path.endswith("/") or any(map(is_stray, steps)):
            continue
        place = "/".join([file.delivered, *steps])
        if member.flag_bits & _HAS_PASSWORD:
            raise InputError(f"{hide(place)}: it has a password. Unpack it, and deliver its files.")
        if place in members:
            raise InputError(
                f"{hide(place)}: two members have this name. Pack the right one alone."
            )
        members[place] = member
    if not members:
        raise _empty(name)
    # No more is ever unpacked from a member than the size that it states.
    limits.hold_bytes(name, sum(member.file_size for member in members.values()))
    return [
        Part(hide(at), at, _suffix(at) or ".csv", each.file_size, partial(archive.open, each), True)
        for at, each in sorted(members.items())
    ]


def _path(member: ZipInfo) -> str:
    """PowerShell writes backslashes, and a Mac writes UTF-8 without the flag that says so."""
    path = member.filename
    if not member.flag_bits & _IS_UTF8:
        with suppress(UnicodeError):
            path = path.encode("cp437").decode()
    return path.replace("\\", "/")


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _empty(name: str) -> InputError:
    return InputError(f"{name}: the file is empty. Copy it again, or remove it.")
