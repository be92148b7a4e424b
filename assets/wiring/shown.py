"""Notes, beside an instance's own events, of what they show of each asset partition."""

from collections.abc import Iterable
from dataclasses import dataclass

import dagster as dg

from rt_platform.assets.hosting.settling import appearance
from rt_platform.engine.graph.state import State, Status

Place = tuple[str, str]  # an asset and a partition key
# What a partition may show besides a state's appearance.
FAILED = "failed"  # a run that was to build it failed first
UNKNOWN = "unknown"


def place_of(state: State) -> Place:
    return state.asset, state.partition.key


@dataclass(frozen=True)
class Shown:
    instance: dg.DagsterInstance

    def get(self, name: str) -> str | None:
        return self._get({name}).get(name)

    def set(self, name: str, value: str) -> None:
        self._set({name: value})

    def of(self, places: Iterable[Place], kind: str = "shown") -> dict[Place, str]:
        names = {"/".join([kind, *place]): place for place in places}
        return {names[name]: value for name, value in self._get(names).items() if value}

    def mark(self, values: dict[Place, str], kind: str = "shown") -> None:
        self._set({"/".join([kind, *place]): value for place, value in values.items()})

    def note(self, states: Iterable[State]) -> None:
        self.mark({place_of(state): appearance(state) for state in states})

    def recount(self, places: Iterable[Place]) -> None:
        current = (p for p, value in self.of(places).items() if value.startswith(Status.CURRENT))
        self.mark(dict.fromkeys(current, UNKNOWN))

    def differing(self, states: Iterable[State]) -> list[State]:
        """The states that Dagster shows otherwise. It need not show what has never been built."""
        states = list(states)
        shown = self.of(map(place_of, states))
        return [
            state
            for state in states
            if shown.get(place_of(state)) != appearance(state)
            and (place_of(state) in shown or state.status in (Status.CURRENT, Status.BLOCKED))
        ]

    def _get(self, names: Iterable[str]) -> dict[str, str]:
        keys = {f"rt-platform/{name}" for name in names}
        found = self.instance.daemon_cursor_storage.get_cursor_values(keys) if keys else {}
        return {key.removeprefix("rt-platform/"): value for key, value in found.items()}

    def _set(self, values: dict[str, str]) -> None:
        for name, value in values.items():  # given old and new keys together, Dagster drops the new
            self.instance.daemon_cursor_storage.set_cursor_values({f"rt-platform/{name}": value})
