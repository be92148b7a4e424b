"""What has been delivered. Nothing here writes."""

# Path's own tests raise where a folder may not be entered; those of os.path answer no.
# ruff: noqa: PTH110, PTH112, PTH113, PTH114

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from rt_platform.base.schema.partition import TERM_PATTERN, YEAR_PATTERN
from rt_platform.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Withdrawn = Callable[["pd.Series"], "pd.Series"]  # student ids to a mask

# Each kind of input, with the pattern and an example of its subfolders' names.
_DATED = {
    "responses": (TERM_PATTERN, "2025-T3"),
    "pat": (YEAR_PATTERN, "2025"),
    "ratings": (YEAR_PATTERN, "2025"),
    "roster": (YEAR_PATTERN, "2025"),
}
DATED_FOLDERS = tuple(_DATED)
WITHDRAWN = "withdrawn"
FOLDERS = (*DATED_FOLDERS, WITHDRAWN)


@dataclass(frozen=True)
class SourceFile:
    """A file in the inbox. `name` includes its folder: `2025-T3/export.csv`."""

    name: str
    path: Path


def is_folder(kind: str, period: str) -> bool:
    """Whether a term or year is named as this kind of input's folders are."""
    return kind in _DATED and re.fullmatch(_DATED[kind][0], period) is not None


def is_stray(name: str) -> bool:
    """Files that operating systems and spreadsheets leave beside the real ones."""
    return name.startswith((".", "~$")) or name.lower() in {"thumbs.db", "desktop.ini", "__macosx"}


def _walk(folder: Path) -> Iterator[Path]:
    """The folder, and everything in it. What cannot be listed or followed is given as it is."""
    unlisted: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=unlisted.append, followlinks=True):
        folders[:] = [name for name in folders if not is_stray(name)]
        yield Path(parent)
        yield from (Path(parent, name) for name in names if not is_stray(name))
    yield from (Path(error.filename) for error in unlisted if os.path.lexists(error.filename))


def _files(folder: Path) -> list[Path]:
    """A folder that cannot be listed is among them, so that it does not pass for an empty one."""
    return sorted(p for p in _walk(folder) if not (os.path.isdir(p) and os.access(p, os.R_OK)))


def shown(path: PurePath) -> str:
    """A path as text that can be stored. A byte that is not UTF-8 is spelt out, as in `\\xe9`."""
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


def source_file(path: Path, name: str) -> SourceFile:
    """Refuse whatever is no file that can be read, before anything tries to."""
    if os.path.islink(path) and not os.path.exists(path):
        raise InputError(
            f"{name}: it is a link to something that is not there. Mend or remove the link."
        )
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        raise InputError(f"{name}: there is no such file that you may read.")
    return SourceFile(name, path)


@dataclass(frozen=True)
class Inbox:
    root: Path

    def files(self, kind: str, period: str = "") -> tuple[SourceFile, ...]:
        """One term's or year's files; for withdrawals, which have no period, all of them."""
        return tuple(source_file(path, name) for path, name in self.entries(kind, period))

    def entries(self, kind: str, period: str = "") -> list[tuple[Path, str]]:
        """The path and name of each, whether or not it can be read."""
        named_from = self.root / kind if period else self.root
        paths = _files(self.root / kind / period)
        return [(path, shown(path.relative_to(named_from))) for path in paths]

    def periods(self, kind: str) -> list[str]:
        """The terms or years with at least one file."""
        folders = (self.root / kind).glob("*")
        dated = (f for f in folders if is_folder(kind, f.name) and not f.is_file())
        return sorted(folder.name for folder in dated if _files(folder))

    def misplaced(self) -> list[str]:
        """A message for each file that no asset would read."""
        paths = (path.relative_to(self.root) for path in _files(self.root))
        return [message for path in paths if (message := _misplacement(path))]

    def last_change(self, year: str) -> float:
        """When a file of the year was last added, written or removed."""
        return _last_change(f for kind in _DATED for f in (self.root / kind).glob(f"{year}*/"))

    def last_change_to_withdrawals(self) -> float:
        return _last_change([self.root / WITHDRAWN] if _files(self.root / WITHDRAWN) else [])


def _last_change(folders: Iterable[Path]) -> float:
    """By change times: a copy can keep its original's modification time."""
    paths = (path for folder in folders for path in _walk(folder) if os.path.exists(path))
    return max((path.stat().st_ctime for path in paths), default=0)


def _misplacement(path: Path) -> str | None:
    kind, *rest = path.parts
    if kind == WITHDRAWN and rest:
        return None
    if kind not in _DATED:
        return f"inbox/{shown(path)} is not read. Move it under one of: {', '.join(FOLDERS)}."
    if len(rest) > 1 and is_folder(kind, rest[0]):
        return None
    folder = f"inbox/{kind}/{_DATED[kind][1]}/"
    return f"inbox/{shown(path)} is not read. Move it to a folder named like {folder}."
