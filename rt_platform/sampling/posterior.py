"""A finished fit, as tables and as a file for ArviZ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from rt_platform.base.store.hashing import remembered_hash
from rt_platform.sampling.diagnostics import Measures, Verdict
from rt_platform.sampling.draws import Chain, Moments
from rt_platform.sampling.problem import LOG_PRIOR, Problem

if TYPE_CHECKING:
    import xarray as xr

_SAMPLE = ("chain", "draw")


@dataclass(frozen=True)
class Fit:
    """Arrays of draws have the chain and the draw as their first two axes."""

    status: str
    summary: pd.DataFrame
    diagnostics: pd.DataFrame
    scalars: dict[str, np.ndarray]
    items: dict[str, np.ndarray]
    item_labels: Mapping[str, Sequence[str]]
    persons: dict[str, Moments]
    log_prior: np.ndarray
    stats: dict[str, np.ndarray]
    cmdstan_version: str

    @classmethod
    def of(
        cls,
        problem: Problem,
        chains: Sequence[Chain],
        measures: Measures,
        verdict: Verdict,
        attempts: int,
        cpu_sec: float,
        cmdstan_version: str,
    ) -> Self:
        scalars = _by_chain([chain.scalars for chain in chains])
        measured = ["draws", "divergences", "max_treedepth", "min_ebfmi", "max_r_hat"]
        measured += ["min_ess_bulk", "min_ess_tail", "max_person_r_hat"]
        diagnostics = {
            "status": verdict.status,
            "reason": "; ".join(verdict.reasons) or None,
            "chains": len(chains),
            "attempts": attempts,
            **{name: getattr(measures, name) for name in measured},
            "cpu_sec": round(cpu_sec, 2),
        }
        return cls(
            status=verdict.status,
            summary=_summary(scalars, measures.convergence),
            diagnostics=pd.DataFrame([diagnostics]).astype({"max_person_r_hat": float}),
            scalars=scalars,
            items=_by_chain([chain.items for chain in chains]),
            item_labels=problem.items,
            persons={
                name: Moments.pooled([part for chain in chains for part in chain.persons[name]])
                for name in problem.persons
            },
            log_prior=np.array([chain.log_prior for chain in chains]),
            stats=_by_chain([chain.stats for chain in chains]),
            cmdstan_version=cmdstan_version,
        )

    def draws(self, constant_data: "xr.Dataset | None" = None) -> "xr.DataTree":
        """The draws in ArviZ's layout. Labels such as sd[a] and sd[b] make one variable."""
        import xarray as xr

        elements: dict[str, dict[str, np.ndarray]] = {}
        for label, values in self.scalars.items():
            name, _, element = label.partition("[")
            elements.setdefault(name, {})[element.removesuffix("]")] = values
        posterior = {
            name: xr.DataArray(parts[""], dims=_SAMPLE)
            if "" in parts
            else _labelled(name, np.stack(list(parts.values()), axis=-1), list(parts))
            for name, parts in elements.items()
        }
        for name, values in self.items.items():
            posterior[name] = _labelled(name, values, self.item_labels[name])
        stats = {**self.stats, "diverging": self.stats["diverging"].astype(bool)}
        index = dict(zip(_SAMPLE, map(np.arange, self.log_prior.shape), strict=True))
        groups = {
            "posterior": xr.Dataset(posterior, index),
            "sample_stats": xr.Dataset({n: (_SAMPLE, v) for n, v in stats.items()}, index),
            "log_prior": xr.Dataset({LOG_PRIOR: (_SAMPLE, self.log_prior)}, index),
        }
        if constant_data is not None:
            groups["constant_data"] = constant_data
        return xr.DataTree.from_dict(groups)

    def netcdf(self, constant_data: "xr.Dataset | None" = None) -> bytes:
        return as_netcdf(self.draws(constant_data))


def as_netcdf(draws: "xr.DataTree") -> bytes:
    return bytes(draws.to_netcdf(engine="h5netcdf"))


def read_netcdf(path: Path) -> "xr.DataTree":
    """A stored fit's draws.nc, in memory. Several checks read each, and decoding it is slow."""
    return _decoded(path, remembered_hash(path)).copy(deep=True)


@lru_cache(maxsize=16)
def _decoded(path: Path, _sha256: str) -> "xr.DataTree":
    import xarray as xr

    return xr.load_datatree(path, engine="h5netcdf")


def by_parameter(draws: "xr.DataTree") -> dict[str, np.ndarray]:
    """Each parameter's draws by chain, under its name in the fit's table."""
    named: dict[str, np.ndarray] = {}
    for name, values in draws["posterior"].data_vars.items():
        if f"{name}_dim" in values.dims:
            by_element = np.moveaxis(values.to_numpy(), -1, 0)
            labels = (f"{name}[{element}]" for element in values[f"{name}_dim"].to_numpy())
            named |= dict(zip(labels, by_element, strict=True))
        else:
            named[str(name)] = values.to_numpy()
    return named


def _by_chain(chains: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {name: np.array([chain[name] for chain in chains]) for name in chains[0]}


def _labelled(name: str, values: np.ndarray, labels: Sequence[str]) -> "xr.DataArray":
    import xarray as xr

    return xr.DataArray(values, {f"{name}_dim": list(labels)}, (*_SAMPLE, f"{name}_dim"))


def _summary(scalars: dict[str, np.ndarray], convergence: pd.DataFrame) -> pd.DataFrame:
    draws = pd.DataFrame({label: values.ravel() for label, values in scalars.items()})
    estimates = {
        "mean": draws.mean(),
        "sd": draws.std(),
        "q025": draws.quantile(0.025),
        "q975": draws.quantile(0.975),
    }
    return (
        pd.DataFrame(estimates).join(convergence).assign(note=None).reset_index(names="parameter")
    )
