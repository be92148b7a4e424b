"""Exports of many files: a table split by its columns, or every current table."""

import hashlib
import json
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from rt_platform.engine.exporting import writing
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import Status
from rt_platform.errors import PlatformError
from rt_platform.workspace import Workspace

LEDGER = ".rt-platform-exports.json"  # the files that each export last wrote in this folder
BLANK = "(blank)"
LONGEST_STEM = 180  # bytes; a file system allows 255, and a draft's name is longer
# What Windows, a shell or a folder listing would not take as part of a plain name.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|]|^[-.~\s]|[.\s]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)

log = logging.getLogger(__name__)


def split(frame: pd.DataFrame, by: Sequence[str]) -> dict[str, pd.DataFrame]:
    """The rows of each value, under a name for its file that no other value has."""
    if unknown := [name for name in by if name not in frame]:
        raise PlatformError(f"The table has no column {unknown[0]}. It has: {', '.join(frame)}.")
    if "student_id" in by:
        raise PlatformError("A file is never named for a child. Use `rt-platform explain`.")
    if "class_id" in by and "school_id" in frame:
        by = ["school_id", *by]  # two schools may each have a class 1A
    parts = list(frame.groupby(list(dict.fromkeys(by)), dropna=False, observed=True))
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


def current_tables(resolver: Resolver, within: str | None) -> list[str]:
    """The tables that are whole. One that lacks a blocked term would pass for all of it."""
    tables, left_out, warned = [], [], []
    for name, recipe in resolver.catalogue.recipes.items():
        states = resolver.overlapping([name], within)
        statuses = {state.status for state in states}
        statuses -= {Status.SKIPPED, Status.MISSING} if recipe.on_request else {Status.SKIPPED}
        if statuses == {Status.CURRENT}:
            tables += [table.name for table in recipe.tables]
            if any(state.version and state.version.receipt.warnings for state in states):
                warned.append(name)
        elif statuses:
            left_out.append(name)
    if left_out:
        log.warning("Left out, as `rt-platform status` explains: %s.", ", ".join(left_out))
    if warned:
        log.warning("These have warnings, which `export TABLE` prints: %s.", ", ".join(warned))
    return tables


def replace_files(
    folder: Path,
    export: str,
    files: Mapping[str, Callable[[IO[bytes]], None]],
    workspace: Workspace,
) -> None:
    """Write these files, and remove any others that the same export wrote here before."""
    ledger = _read_ledger(folder)
    earlier = set(ledger.get(export, ()))
    present = {path.name for path in folder.glob("*")}
    taken = {name.casefold() for name in present - earlier}
    if foreign := [name for name in files if name.casefold() in taken]:
        raise PlatformError(
            f"{folder / foreign[0]} was not written by this export, so it is not replaced. "
            "Move it, or choose another folder."
        )

    def note(names: set[str]) -> None:
        with writing(folder / LEDGER, workspace) as stream:
            stream.write(json.dumps(ledger | {export: sorted(names)}, indent=1).encode())

    note(earlier | set(files))  # first, so that an export that is stopped can be run again
    for name in (earlier & present) - set(files):
        (folder / name).unlink()
    for name, write in files.items():
        with writing(folder / name, workspace) as stream:
            write(stream)
    note(set(files))


def _read_ledger(folder: Path) -> dict[str, list[str]]:
    if folder.is_file():
        raise PlatformError(f"{folder} is a file. Name a folder.")
    try:
        return TypeAdapter(dict[str, list[str]]).validate_json((folder / LEDGER).read_bytes())
    except FileNotFoundError:
        return {}
    except ValidationError:
        raise PlatformError(f"{folder / LEDGER} is damaged. Choose another folder.") from None
