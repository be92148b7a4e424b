"""Every table's current partitions, with a manifest of what is there and what is not."""

from dataclasses import dataclass

import pandas as pd

from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.results import read_current
from rt_platform.engine.graph.state import State, Status

MANIFEST = "manifest"


@dataclass(frozen=True)
class SoundTables:
    resolver: Resolver
    within: str | None
    states: list[State]

    @property
    def manifest(self) -> pd.DataFrame:
        """A row for each table and partition. Only a current one is held, and has a version."""
        rows = [
            (table.name, state.partition.key, state.status.value, _key(state), state.reason or None)
            for state in self.states
            for table in self.resolver.catalogue.recipes[state.asset].tables
        ]
        columns = ["table", "partition", "status", "version", "reason"]
        return pd.DataFrame(rows, columns=columns, dtype="str")

    @property
    def names(self) -> list[str]:
        """The tables that have a current partition."""
        return self.manifest.dropna(subset="version")["table"].unique().tolist()

    def read(self, name: str) -> pd.DataFrame:
        return read_current(self.resolver, name, self.within)

    @property
    def faults(self) -> list[str]:
        """Why any partition is stale or blocked. What merely follows from another is not told."""
        faulty = [s for s in self.states if s.status in (Status.STALE, Status.BLOCKED)]
        first = [state for state in faulty if not state.waits_for] or faulty[:1]
        return list(dict.fromkeys(state.cause for state in first))

    @property
    def warnings(self) -> list[str]:
        groups = {
            "Not built yet, and so left out": [
                s for s in self.states if s.status == Status.MISSING
            ],
            "These have warnings, which `export TABLE` prints": [
                s for s in self.states if _key(s) and s.version and s.version.receipt.warnings
            ],
        }
        return [
            f"{text}: {', '.join(dict.fromkeys(state.asset for state in states))}."
            for text, states in groups.items()
            if states
        ]


def _key(state: State) -> str | None:
    return state.version.key if state.version and state.status is Status.CURRENT else None


def sound_tables(resolver: Resolver, within: str | None) -> SoundTables:
    """An asset that is built only on request is no fault unless it is blocked."""
    resolver.withdrawals.require_readable()
    recipes = resolver.catalogue.recipes
    states = resolver.overlapping(recipes, within)
    return SoundTables(
        resolver, within, [s for s in states if not (s.pending and recipes[s.asset].on_request)]
    )
