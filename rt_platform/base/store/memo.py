"""Remembers which version folders have passed a slow check, until anything in them changes."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from rt_platform.base.store.records import write_durably


class Memo:
    """It rests on change times, which no copy or restore can keep. Losing it costs only time."""

    def __init__(self, root: Path, name: str, terms: str | None = None) -> None:
        self.path, self.terms = root / "locks" / f"{name}.memo", terms
        self.passed: dict[str, list[int]] = {}
        self._before_the_check: dict[Path, list[int]] = {}
        with suppress(OSError, ValueError, TypeError):
            terms_then, passed = json.loads(self.path.read_bytes())
            self.passed = dict(passed) if terms_then == terms else {}

    def has(self, folder: Path) -> bool:
        try:
            inside = list(folder.iterdir()) if folder.is_dir() else []
            stamps = [each.stat() for each in (folder, *inside)]
        except FileNotFoundError:
            return False
        stamp = [stamps[0].st_ino, *sorted(status.st_ctime_ns for status in stamps)]
        self._before_the_check[folder] = stamp
        return self.passed.get(folder.name) == stamp

    def add(self, folders: Iterable[Path]) -> None:
        """These folders, which `has` was asked about, have passed."""
        seen = self._before_the_check
        if new := {folder.name: seen[folder] for folder in folders if folder in seen}:
            self.passed |= new
            write_durably(self.path, json.dumps([self.terms, self.passed]).encode())
