"""A section of a page: the tables that it needs, and the function that sets them out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd

from rt_platform.base.store.receipt import InputVersion
from rt_platform.engine.graph.recipe import Inputs, Need, Read
from rt_platform.reports.blocks import Block
from rt_platform.reports.names import with_group


class Results:
    """A build's inputs, each loaded once. An absent table is an empty frame."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.policy = inputs.policy
        self._frames: dict[str, pd.DataFrame] = {}

    def __getitem__(self, table: str) -> pd.DataFrame:
        if table not in self._frames:
            self._frames[table] = with_group(self.inputs.table(table))
        return self._frames[table]

    def blocked(self, *assets: str) -> list[InputVersion]:
        """The blocked partitions of these inputs, or of all."""
        held = [entry for entry in self.inputs.lineage if not assets or entry.asset in assets]
        return [entry for entry in held if entry.is_blocked]

    def stacked(self, pattern: str, column: str, names: Iterable[str]) -> pd.DataFrame:
        """Like tables, such as "fit_{}" for each model, with `column` saying whose a row is."""
        frames = [self[pattern.format(name)].assign(**{column: name}) for name in names]
        stack = pd.concat(frames, ignore_index=True)
        if "group" not in stack:
            return stack
        return stack.sort_values("group", kind="stable", ignore_index=True)


@dataclass(frozen=True)
class Section:
    """`compose` must do without any of its tables; it is not called when all are absent."""

    title: str
    compose: Callable[[Results], Iterable[Block | None]]
    reads: tuple[Read, ...] = ()


def tolerant(table: str, *columns: str) -> Read:
    return Read(table, columns, Need.TOLERANT)


def for_each(pattern: str, names: Iterable[str], *columns: str) -> tuple[Read, ...]:
    return tuple(tolerant(pattern.format(name), *columns) for name in names)


def in_order(frame: pd.DataFrame, **orders: Iterable[object] | None) -> pd.DataFrame:
    """Sorted by each column in turn: in the order given for it, or in its own if that is None."""
    places = {
        column: {value: place for place, value in enumerate(order)}
        for column, order in orders.items()
        if order is not None
    }
    return frame.sort_values(
        list(orders),
        key=lambda values: values.map(places[values.name]) if values.name in places else values,
        kind="stable",
        ignore_index=True,
    )
