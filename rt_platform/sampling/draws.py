"""One chain's draws, read from CmdStan's CSV without holding its person draws in memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
from pyarrow import csv

from rt_platform.sampling.problem import LOG_PRIOR, Problem, Variables

_VALUES_IN_A_CHUNK = 250_000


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
    """Raises ValueError if the file lacks any of its draws."""
    kept: list[Variables] = []
    persons: dict[str, list[Moments]] = {name: [] for name in problem.persons}
    wanted = {LOG_PRIOR, *problem.items, *(e.partition("[")[0] for e in problem.scalars.values())}
    with path.open("rb") as file:
        lines = (line for line in file if not line.startswith(b"#") and line.endswith(b"\n"))
        header = next(lines, b"").decode().strip().split(",")
        columns = _columns_by_variable(header)
        small = [name for name in columns if name in wanted or name.endswith("__")]
        for half in (n_draws // 2, n_draws - n_draws // 2):
            moments, read = [], 0
            for chunk in _chunks(islice(lines, half), len(header)):
                variables, read = _variables(chunk, columns), read + len(chunk)
                kept.append({name: variables[name].copy() for name in small})
                moments.append({n: Moments.of(f(variables)) for n, f in problem.persons.items()})
            if read < half:
                raise ValueError("Its output was cut short.")
            for name, halves in persons.items():
                halves.append(Moments.pooled([part[name] for part in moments]))
    whole = {name: np.concatenate([part[name] for part in kept]) for name in small}
    return Chain(
        stats=_stats(whole),
        scalars={label: _element(whole, element) for label, element in problem.scalars.items()},
        items={name: whole[name] for name in problem.items},
        log_prior=whole[LOG_PRIOR],
        persons=persons,
        last={name: v[-1].copy() for name, v in variables.items() if not name.endswith("__")},
    )


def _stats(draws: Variables) -> dict[str, np.ndarray]:
    """The sampler's own columns, under ArviZ's names."""
    stats = {
        "lp": draws["lp__"],
        "acceptance_rate": draws["accept_stat__"],
        "step_size": draws["stepsize__"],
        "energy": draws["energy__"],
    }
    if "treedepth__" in draws:
        tree = {"tree_depth": "treedepth__", "n_steps": "n_leapfrog__", "diverging": "divergent__"}
        return stats | {name: draws[column] for name, column in tree.items()}
    # A trajectory of fixed length has diverged if its energy rose so far, by 745 or more, that
    # the chance of accepting it underflows. NUTS draws that line at 1,000.
    steps = draws["int_time__"] // np.median(stats["step_size"])
    diverging = (stats["acceptance_rate"] == 0).astype(float)
    return stats | {"tree_depth": np.zeros_like(steps), "n_steps": steps, "diverging": diverging}


def _element(draws: Variables, element: str) -> np.ndarray:
    """Such as cor[1,2], which Stan numbers from 1."""
    name, _, indices = element.removesuffix("]").partition("[")
    at = tuple(int(index) - 1 for index in indices.split(",") if index)
    return np.moveaxis(draws[name], 0, -1)[at]


def _columns_by_variable(header: list[str]) -> dict[str, tuple[slice, list[int]]]:
    """Each variable's columns and shape."""
    last_column = {name.partition(".")[0]: column for column, name in enumerate(header)}
    variables = {}
    for name, last in last_column.items():
        shape = [int(size) for size in header[last].split(".")[1:]]
        variables[name] = slice(last + 1 - int(np.prod(shape)), last + 1), shape
    return variables


def _variables(chunk: np.ndarray, columns: dict[str, tuple[slice, list[int]]]) -> Variables:
    """Stan writes the first index fastest."""
    return {
        name: chunk[:, at].reshape(-1, *shape[::-1]).transpose(0, *range(len(shape), 0, -1))
        for name, (at, shape) in columns.items()
    }


def _chunks(lines: Iterable[bytes], width: int) -> Iterator[np.ndarray]:
    """Blocks of draws. Arrow parses one long column far faster than thousands of short ones."""
    options = {
        "read_options": csv.ReadOptions(column_names=["value"], use_threads=False),
        "convert_options": csv.ConvertOptions(column_types={"value": pa.float64()}, null_values=[]),
    }
    while block := b"".join(islice(lines, max(1, _VALUES_IN_A_CHUNK // width))):
        column = csv.read_csv(pa.BufferReader(block.replace(b",", b"\n")), **options)["value"]
        yield column.to_numpy().reshape(-1, width)
