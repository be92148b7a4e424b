"""Exports of many files: how they are named, and how they replace those of the last time."""

import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from rt_platform.engine.export_records import LEDGER, drafting, exports_among, read_ledger
from rt_platform.engine.exporting import WRITERS, draft, giving_out, prepare_folder
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.errors import PlatformError

BLANK = "(blank)"
LONGEST_STEM = 180  # bytes; a file system allows 255, and a draft's name is longer
# What Windows, a shell or a folder listing would not take as part of a plain name.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|]|^[-.~\s]|[.\s]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def split(frame: pd.DataFrame, by: Sequence[str]) -> dict[str, np.ndarray]:
    """The positions of each value's rows, under a name for its file that no other value has."""
    if unknown := [name for name in by if name not in frame]:
        raise PlatformError(f"The table has no column {unknown[0]}. It has: {', '.join(frame)}.")
    if "student_id" in by:
        raise PlatformError("A file is never named for a child. Use `rt-platform explain`.")
    if "class_id" in by and "school_id" in frame:
        by = ["school_id", *by]  # two schools may each have a class 1A
    keys = frame[list(dict.fromkeys(by))].reset_index(drop=True)
    groups = keys.groupby(list(keys), dropna=False, observed=True)
    parts = [(values, rows.index.to_numpy()) for values, rows in groups]
    stems = [_stem(values) for values, _ in parts]
    # Windows and macOS take names that differ only in case for the same.
    sharing = Counter(stem.casefold() for stem in stems)
    return {
        stem if sharing[stem.casefold()] == 1 else f"{stem} {_mark(values)}": rows
        for stem, (values, rows) in zip(stems, parts, strict=True)
    }


def _stem(values: tuple) -> str:
    text = " - ".join(BLANK if pd.isna(value) else str(value) for value in values)
    short = unicodedata.normalize("NFC", text).encode()[:LONGEST_STEM].decode(errors="ignore")
    stem = _UNSAFE.sub("_", short)
    return f"_{stem}" if not stem or _DEVICE.match(stem) else stem


def _mark(values: tuple) -> str:
    return hashlib.sha256(json.dumps(list(map(str, values))).encode()).hexdigest()[:8]


def export_name(table: str, by: Sequence[str], suffix: str) -> str:
    """An export's key in its folder's ledger."""
    return f"{table} by {', '.join(by)} as {suffix}"


def write_split(
    resolver: Resolver,
    table: str,
    frame: pd.DataFrame,
    by: Sequence[str],
    suffix: str,
    folder: Path,
) -> int:
    def write(at: np.ndarray, stream: IO[bytes]) -> None:
        WRITERS[suffix](frame.iloc[at], stream)

    files = {stem + suffix: partial(write, at) for stem, at in split(frame, by).items()}
    return replace_files(resolver, folder, export_name(table, by, suffix), files)


def replace_files(
    resolver: Resolver,
    folder: Path,
    export: str,
    files: Mapping[str, Any],
    contents: Mapping[str, str] | None = None,
    writers: Callable[[list[Any]], Iterable[Callable[[IO[bytes]], object]]] = iter,
) -> int:
    """Write these files, and remove any others that the same export wrote here before.

    All are drafted before any is published. A file whose digest in `contents` is as it was last
    time is left alone. Each of `files` is a function that writes it, or what `writers` turns into
    one. Gives the number that were written.
    """
    prepare_folder(folder, resolver.workspace)
    with drafting(folder, resolver.workspace) as drafts:
        ledger, present = read_ledger(folder), {path.name for path in folder.iterdir()}
        earlier = {name: was for name, was in ledger.get(export, {}).items() if name in present}
        if not ledger:  # it may have been lost in a copy, but the trail has the files' hashes
            alike = [folder / name for name in present & files.keys()]
            earlier = {path.name: "" for path in exports_among(resolver.workspace, alike)}
        taken = {name.casefold() for name in present - set(earlier)}
        if foreign := [name for name in files if name.casefold() in taken]:
            raise PlatformError(
                f"{folder / foreign[0]} was not written by this export, so it is not replaced. "
                "Move it, or choose another folder."
            )
        wanted = dict.fromkeys(files, "") | dict(contents or {})
        changed = [name for name, now in wanted.items() if not now or now != earlier.get(name)]
        if not changed and wanted == earlier:
            return 0
        for name, write in zip(changed, writers([files[name] for name in changed]), strict=True):
            with draft(drafts / name) as stream:
                write(stream)
        # The first ledger claims every name, so that an export that is stopped can be run again.
        ledgers = {".during": earlier | dict.fromkeys(changed, ""), ".after": wanted}
        for name, entries in ledgers.items():
            with draft(drafts / name) as stream:
                stream.write(json.dumps(ledger | {export: entries}, indent=1).encode())
        with giving_out(resolver, export, [drafts / name for name in changed]):
            (drafts / ".during").replace(folder / LEDGER)
            for name in earlier.keys() - wanted.keys():
                (folder / name).unlink(missing_ok=True)
            for name in changed:
                (drafts / name).replace(folder / name)
            (drafts / ".after").replace(folder / LEDGER)
    return len(changed)
