"""One chain's draws, read from CmdStan's CSV without holding its person draws in memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
from pyarrow import csv

from rt_platform.sampling.problem import LOG_PRIOR, Problem

SAMPLE_STATS = {
    "lp": "lp__",
    "acceptance_rate": "accept_stat__",
    "step_size": "stepsize__",
    "tree_depth": "treedepth__",
    "n_steps": "n_leapfrog__",
    "diverging": "divergent__",
    "energy": "energy__",
}
_VALUES_IN_A_CHUNK = 1_000_000


@dataclass(frozen=True)
class Moments:
    """The count, mean and summed squared deviations of a run of draws."""

    n: int
    mean: np.ndarray
    squares: np.ndarray

    @property
    def variance(self) -> np.ndarray:
        return self.squares / (self.n - 1)

    @property
    def sd(self) -> np.ndarray:
        return np.sqrt(self.variance)

    @classmethod
    def of(cls, draws: np.ndarray) -> Self:
        return cls(len(draws), draws.mean(axis=0), len(draws) * draws.var(axis=0))

    @classmethod
    def pooled(cls, parts: Sequence["Moments"]) -> Self:
        n = sum(part.n for part in parts)
        mean = np.sum([part.n * part.mean for part in parts], axis=0) / n
        squares = np.sum([part.squares + part.n * (part.mean - mean) ** 2 for part in parts], 0)
        return cls(n, mean, squares)


@dataclass(frozen=True)
class Chain:
    """Draws along the first axis."""

    stats: dict[str, np.ndarray]
    scalars: dict[str, np.ndarray]
    items: dict[str, np.ndarray]
    log_prior: np.ndarray
    persons: dict[str, list[Moments]]  # in order, two for each run, so the chain can be split
    last: dict[str, np.ndarray]  # every variable at the last draw

    def extended(self, more: "Chain") -> "Chain":
        def joined(a: dict[str, np.ndarray], b: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
            return {name: np.concatenate([a[name], b[name]]) for name in a}

        return Chain(
            stats=joined(self.stats, more.stats),
            scalars=joined(self.scalars, more.scalars),
            items=joined(self.items, more.items),
            log_prior=np.concatenate([self.log_prior, more.log_prior]),
            persons={name: parts + more.persons[name] for name, parts in self.persons.items()},
            last=more.last,
        )


def read_chain(path: Path, problem: Problem, n_draws: int) -> Chain:
    with path.open("rb") as file:
        lines = (line for line in file if not line.startswith(b"#"))
        header = next(lines).decode().strip().split(",")
        variables = _columns_by_variable(header)
        person_columns = {name: variables[name] for name in problem.persons}
        kept_columns = {
            "stats": {name: variables[column] for name, column in SAMPLE_STATS.items()},
            "scalars": {
                label: np.array(header.index(_csv_name(element)))
                for label, element in problem.scalars.items()
            },
            "items": {name: variables[name] for name in problem.items},
            "priors": {LOG_PRIOR: variables[LOG_PRIOR]},
        }
        kept: list[dict[str, dict[str, np.ndarray]]] = []
        persons: dict[str, list[Moments]] = {name: [] for name in problem.persons}
        for half in (n_draws // 2, n_draws - n_draws // 2):
            moments = []
            for chunk in _chunks(islice(lines, half), len(header)):
                kept.append({group: _take(chunk, at) for group, at in kept_columns.items()})
                moments.append({n: Moments.of(v) for n, v in _take(chunk, person_columns).items()})
            for name, halves in persons.items():
                halves.append(Moments.pooled([part[name] for part in moments]))
    whole = {
        group: {name: np.concatenate([part[group][name] for part in kept]) for name in columns}
        for group, columns in kept_columns.items()
    }
    return Chain(
        stats=whole["stats"],
        scalars=whole["scalars"],
        items=whole["items"],
        log_prior=whole["priors"][LOG_PRIOR],
        persons=persons,
        last={name: chunk[-1, at] for name, at in variables.items() if not name.endswith("__")},
    )


def _csv_name(element: str) -> str:
    """cor[1,2] is headed cor.1.2."""
    return element.replace(" ", "").replace("[", ".").replace(",", ".").removesuffix("]")


def _columns_by_variable(header: list[str]) -> dict[str, np.ndarray]:
    """Each variable's column numbers, in its own shape. Stan writes the first index fastest."""
    last_column = {name.partition(".")[0]: column for column, name in enumerate(header)}
    variables = {}
    for name, last in last_column.items():
        shape = [int(size) for size in header[last].split(".")[1:]]
        first = last + 1 - int(np.prod(shape))
        variables[name] = np.arange(first, last + 1).reshape(shape, order="F")
    return variables


def _take(chunk: np.ndarray, columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name: chunk[:, at] for name, at in columns.items()}


def _chunks(lines: Iterable[bytes], width: int) -> Iterator[np.ndarray]:
    """Blocks of draws. Arrow parses one long column far faster than thousands of short ones."""
    options = {
        "read_options": csv.ReadOptions(column_names=["value"], use_threads=False),
        "convert_options": csv.ConvertOptions(column_types={"value": pa.float64()}, null_values=[]),
    }
    while block := b"".join(islice(lines, max(1, _VALUES_IN_A_CHUNK // width))):
        column = csv.read_csv(pa.BufferReader(block.replace(b",", b"\n")), **options)["value"]
        yield column.to_numpy().reshape(-1, width)
