"""What a build makes, and what a stored version gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import pandas as pd

from rt_platform.base.schema.frames import conform
from rt_platform.base.schema.table import Table

Tables = Mapping[str, pd.DataFrame]


class Stored(Protocol):
    """One stored version of an asset."""

    def table(self, name: str) -> pd.DataFrame: ...

    def file(self, name: str) -> Path: ...


@dataclass(frozen=True)
class Result:
    """What a build made. Nothing is stored until the asset's blocking checks pass."""

    tables: Mapping[str, pd.DataFrame]
    files: Mapping[str, bytes] = field(default_factory=dict)
    # Frames for the asset's rules to judge, by name. They are never stored.
    evidence: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    # Remarks for the receipt and the Dagster UI. They hold no student id.
    notes: Mapping[str, str | int | float] = field(default_factory=dict)
    _conformed: dict[str, pd.DataFrame] = field(default_factory=dict, init=False, repr=False)

    def conformed(self, table: Table) -> pd.DataFrame:
        """A table typed and sorted, once: the frame that is judged is the one that is stored."""
        if table.name not in self._conformed:
            self._conformed[table.name] = conform(table, self.tables[table.name])
        return self._conformed[table.name]


class Skip(Exception):
    """Raised by a build that has nothing to work on. Its text is the reason that users see."""
