"""What has been delivered. Nothing here writes."""

# Path's own tests raise where a folder may not be entered; those of os.path answer no.
# ruff: noqa: PTH110, PTH112, PTH113, PTH114, PTH116

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from operator import attrgetter
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from rt_platform.base.schema.partition import TERM_PATTERN, YEAR_PATTERN
from rt_platform.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Withdrawn = Callable[["pd.Series"], "pd.Series"]  # student ids to a mask
Hide = Callable[[str], str]  # a delivered name to the one that may be shown and stored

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
_path = lru_cache(maxsize=2**14)(Path)


@dataclass(frozen=True)
class SourceFile:
    """A file in the inbox. `name` includes its folder: `2025-T3/export.csv`."""

    delivered: str  # for layouts to match, and nothing else: it may hold a child's id
    path: Path
    hide: Hide = field(default=str, compare=False)

    @property
    def name(self) -> str:
        return self.hide(self.delivered)


def is_folder(kind: str, period: str) -> bool:
    """Whether a term or year is named as this kind of input's folders are."""
    return kind in _DATED and re.fullmatch(_DATED[kind][0], period) is not None


def is_stray(name: str) -> bool:
    """Files that operating systems and spreadsheets leave beside the real ones."""
    return name.startswith((".", "~$")) or name.lower() in {"thumbs.db", "desktop.ini", "__macosx"}


def _walk(folder: str) -> Iterator[tuple[str, bool]]:
    """The folder and all in it, in order of name, each with whether it is a folder that was listed.

    Paths are text here: every step of a run lists thousands, and a Path costs more than the rest.
    """
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=attrgetter("name"))
    except OSError:
        yield from [(folder, False)] * os.path.lexists(folder)
        return
    yield folder, True
    for entry in (entry for entry in entries if not is_stray(entry.name)):
        is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
        yield from _walk(entry.path) if is_folder else [(entry.path, False)]


def _files(folder: Path) -> Iterator[str]:
    """A folder that cannot be listed is among them, so that it does not pass for an empty one."""
    return (path for path, is_listed in _walk(str(folder)) if not is_listed)


def shown(path: PurePath | str) -> str:
    """A path as text that can be stored. A byte that is not UTF-8 is spelt out, as in `\\xe9`."""
    return os.fsencode(path).decode(errors="backslashreplace")


def source_file(path: Path, delivered: str, hide: Hide = str) -> SourceFile:
    """Refuse whatever is no file that can be read, before anything tries to."""
    if os.path.isfile(path) and os.access(path, os.R_OK):
        return SourceFile(delivered, path, hide)
    name = hide(delivered)
    if os.path.islink(path) and not os.path.exists(path):
        raise InputError(
            f"{name}: it is a link to something that is not there. Mend or remove the link."
        )
    raise InputError(f"{name}: there is no such file that you may read.")


@dataclass(frozen=True)
class Inbox:
    root: Path
    # From a kind of input and the paths and names of some of its files.
    hiding: Callable[[str, Sequence[tuple[Path, str]]], Hide] = lambda *_: str
    _hides: dict[tuple[str, str], Hide] = field(default_factory=dict, compare=False)

    def files(self, kind: str, period: str = "") -> tuple[SourceFile, ...]:
        """One term's or year's files; for withdrawals, which have no period, all of them."""
        return tuple(source_file(*entry) for entry in self.entries(kind, period))

    def entries(self, kind: str, period: str = "") -> list[tuple[Path, str, Hide]]:
        """What `source_file` makes each from, whether or not it can be read."""
        listed = self.listed(kind, period)
        hide = self.hiding(kind.partition("/")[0], listed) if listed else str
        return [(path, name, hide) for path, name in listed]

    def hide(self, name: str) -> str:
        """How a term's or year's file is shown, even once archived. Each folder is listed once."""
        period = name.partition("/")[0]
        for kind in (kind for kind in _DATED if is_folder(kind, period)):
            if (kind, period) not in self._hides:
                self._hides[kind, period] = self.hiding(kind, self.listed(kind, period))
            name = self._hides[kind, period](name)
        return name

    def listed(self, kind: str, period: str = "") -> list[tuple[Path, str]]:
        """The path and the delivered name of each."""
        named_from = f"{self.root / kind if period else self.root}/"
        paths = _files(self.root / kind / period)
        return [(_path(path), shown(path.removeprefix(named_from))) for path in paths]

    def periods(self, kind: str) -> list[str]:
        """The terms or years with at least one file."""
        folders = (self.root / kind).glob("*")
        dated = (f for f in folders if is_folder(kind, f.name) and not f.is_file())
        return sorted(folder.name for folder in dated if any(_files(folder)))

    def misplaced(self) -> list[str]:
        """A message for each file that no asset would read."""
        places = (path.removeprefix(f"{self.root}/") for path in _files(self.root))
        remedies = {place: remedy for place in places if (remedy := _misplacement(place))}
        messages = []
        for kind, group in groupby(remedies, lambda place: place.partition("/")[0]):
            names = {place: shown(place) for place in group}
            hide = self.hiding(kind, [(self.root / place, name) for place, name in names.items()])
            messages += [f"inbox/{hide(names[at])} is not read. {remedies[at]}" for at in names]
        return messages

    def last_change(self, year: str) -> float:
        """When a file of the year was last added, written or removed."""
        return _last_change(f for kind in _DATED for f in (self.root / kind).glob(f"{year}*/"))

    def last_change_to_withdrawals(self) -> float:
        return _last_change([self.root / WITHDRAWN] if any(_files(self.root / WITHDRAWN)) else [])


def _last_change(folders: Iterable[Path]) -> float:
    """By change times: a copy can keep its original's modification time."""
    paths = (path for folder in folders for path, _ in _walk(str(folder)) if os.path.exists(path))
    return max((os.stat(path).st_ctime for path in paths), default=0)


def _misplacement(place: str) -> str | None:
    kind, *rest = place.split("/")
    if kind == WITHDRAWN and rest:
        return None
    if kind not in _DATED:
        return f"Move it under one of: {', '.join(FOLDERS)}."
    if len(rest) > 1 and is_folder(kind, rest[0]):
        return None
    return f"Move it to a folder named like inbox/{kind}/{_DATED[kind][1]}/."
