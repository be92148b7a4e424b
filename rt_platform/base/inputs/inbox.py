"""What has been delivered. Nothing here writes."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rt_platform.base.schema.partition import TERM_PATTERN, YEAR_PATTERN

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


def _is_stray(name: str) -> bool:
    """Files that operating systems and spreadsheets leave beside the real ones."""
    return name.startswith((".", "~$")) or name.lower() in {"thumbs.db", "desktop.ini", "__macosx"}


def _refuse(error: OSError) -> None:
    """A folder that cannot be listed must not pass for an empty one."""
    if not isinstance(error, FileNotFoundError):
        raise error


def _walk(folder: Path) -> Iterator[Path]:
    """The folder, and every subfolder and file in it."""
    for parent, folders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        folders[:] = [name for name in folders if not _is_stray(name)]
        yield Path(parent)
        yield from (Path(parent, name) for name in names if not _is_stray(name))


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in _walk(folder) if not path.is_dir())


@dataclass(frozen=True)
class Inbox:
    root: Path

    def files(self, kind: str, period: str = "") -> tuple[SourceFile, ...]:
        """One term's or year's files; for withdrawals, which have no period, all of them."""
        named_from = self.root / kind if period else self.root
        return tuple(
            SourceFile(path.relative_to(named_from).as_posix(), path)
            for path in _files(self.root / kind / period)
        )

    def periods(self, kind: str) -> list[str]:
        """The terms or years with at least one file."""
        folders = (self.root / kind).glob("*/")
        names = [folder.name for folder in folders if re.fullmatch(_DATED[kind][0], folder.name)]
        return sorted(name for name in names if self.files(kind, name))

    def misplaced(self) -> list[str]:
        """A message for each file that no asset would read."""
        paths = (path.relative_to(self.root) for path in _files(self.root))
        return [message for path in paths if (message := _misplacement(path))]

    def last_change(self, year: str) -> float:
        """When a file of the year was last added, written or removed."""
        return _last_change(f for kind in _DATED for f in (self.root / kind).glob(f"{year}*/"))

    def last_change_to_withdrawals(self) -> float:
        return _last_change([self.root / WITHDRAWN] if self.files(WITHDRAWN) else [])


def _last_change(folders: Iterable[Path]) -> float:
    """By change times: a copy can keep its original's modification time."""
    return max((path.stat().st_ctime for folder in folders for path in _walk(folder)), default=0)


def _misplacement(path: Path) -> str | None:
    kind, *rest = path.parts
    if kind == WITHDRAWN and rest:
        return None
    if kind not in _DATED:
        return f"inbox/{path} is not read. Move it under one of: {', '.join(FOLDERS)}."
    pattern, example = _DATED[kind]
    if len(rest) > 1 and re.fullmatch(pattern, rest[0]):
        return None
    return f"inbox/{path} is not read. Move it to a folder named like inbox/{kind}/{example}/."
