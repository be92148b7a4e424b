"""A calibration: a fit's item and population draws, from which any child can be scored."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from rt_platform.models import MODELS, SHAPE_PARAMETERS, Model
from rt_platform.sampling.posterior import read_netcdf
from rt_platform.sampling.terms import TERM_MEAN, on_other_items

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class Calibration:
    """Draws with the chains laid end to end: S draws, I items, T terms, K traits and F speeds.

    log time = beta0 + beta[item] − speed + a residual with SD sigma_rt[speed]
    logit P(correct) = b0 + θ − b[item] + gamma_rapid · rapid
    a person's traits ~ MultiNormal(term_mean[term], covariance)
    """

    model: Model
    items: pd.DataFrame  # probe, item_id, family; one row for each column of `beta` and `b`
    traits: tuple[str, ...]  # theta first in a joint model, then the speeds
    beta0: np.ndarray  # (S,)
    beta: np.ndarray  # (S, I), mean-centred
    sigma_beta: np.ndarray  # (S,)
    sigma_rt: np.ndarray  # (S, F)
    sd_person: np.ndarray  # (S, K)
    correlation: np.ndarray  # (S, K, K); the identity in a speed-only model
    log_prior: np.ndarray  # (S,), of the population parameters
    terms: tuple[str, ...]  # empty if the fit did not record them
    term_mean: np.ndarray  # (S, T, K)
    term_mean_sd: float  # of the prior on a later term's mean; 0 in the printed model
    b0: np.ndarray | None = None  # (S,)
    b: np.ndarray | None = None  # (S, I), mean-centred
    sigma_b: np.ndarray | None = None  # (S,)
    gamma_rapid: np.ndarray | None = None  # (S,)
    shape: np.ndarray | None = None  # (S, 3, F): J4's SHAPE_PARAMETERS
    reference: np.ndarray | None = None  # (F,): the expected log time at which sigma_rt holds

    @property
    def speeds(self) -> tuple[str, ...]:
        """`pooled`, or the families in alphabetical order."""
        return self.traits[1:] if self.model.joint else self.traits

    @property
    def covariance(self) -> np.ndarray:
        return self.sd_person[:, :, None] * self.correlation * self.sd_person[:, None, :]

    @cached_property
    def item_speed(self) -> np.ndarray:
        return self.speed_index(self.items)

    def fitted_on(self, terms: list[str], term_mean_sd: float) -> Self:
        """For a fit that did not record its terms: it gave them all the mean 0."""
        means = np.zeros((len(self.beta0), len(terms), len(self.traits)))
        return replace(self, terms=tuple(terms), term_mean=means, term_mean_sd=term_mean_sd)

    def covers(self, rows: pd.DataFrame) -> np.ndarray:
        """Mark the rows of families that it has a speed for, and probes whose items it knows."""
        return (self.speed_index(rows) >= 0) & ~on_other_items(rows, self.items)

    def item_index(self, rows: pd.DataFrame) -> np.ndarray:
        """Each row's place in `items`, or −1 for an item that the fit never saw."""
        key = ["probe", "item_id"]
        known = pd.MultiIndex.from_frame(self.items[key])
        return known.get_indexer(pd.MultiIndex.from_frame(rows[key]))

    def speed_index(self, rows: pd.DataFrame) -> np.ndarray:
        """Each row's place in `speeds`, or −1 for a family that the fit never saw."""
        if not self.model.by_family:
            return np.zeros(len(rows), dtype=np.intp)
        return pd.Index(self.speeds).get_indexer(pd.Index(rows["family"]))

    @classmethod
    def read(cls, path: Path) -> Self:
        """The calibration in a fit's draws.nc."""
        return cls.from_draws(read_netcdf(path))

    @classmethod
    def from_draws(cls, draws: "xr.DataTree") -> Self:
        posterior, constants = draws["posterior"], draws["constant_data"]
        model = MODELS[constants.attrs["model"]]
        flat = {str(name): _end_to_end(v.to_numpy()) for name, v in posterior.data_vars.items()}
        traits = tuple(str(trait) for trait in posterior["sd_person_dim"].to_numpy())
        correlation = np.tile(np.eye(len(traits)), (len(flat["beta0"]), 1, 1))
        if model.joint:
            first, second = np.array(list(combinations(range(len(traits)), 2))).T
            correlation[:, first, second] = correlation[:, second, first] = flat.pop("cor")
        items = {name: constants[name].to_numpy() for name in ("probe", "item_id", "family")}
        terms = tuple(map(str, constants["term"].to_numpy())) if "term" in constants else ()
        term_mean = np.zeros((len(correlation), len(terms), len(traits)))
        if TERM_MEAN in flat:
            cells = (str(label).split(",", 1) for label in posterior[f"{TERM_MEAN}_dim"].to_numpy())
            for (term, trait), means in zip(cells, flat.pop(TERM_MEAN).T, strict=True):
                term_mean[:, terms.index(term), traits.index(trait)] = means
        if model.shaped:
            flat["shape"] = np.stack([flat.pop(name) for name in SHAPE_PARAMETERS], axis=1)
            flat["reference"] = constants["reference"].to_numpy()
        return cls(
            model=model,
            terms=terms,
            term_mean=term_mean,
            term_mean_sd=float(constants.attrs.get("term_mean_sd", 0)),
            items=pd.DataFrame(items).astype(str),
            traits=traits,
            correlation=correlation,
            log_prior=_end_to_end(draws["log_prior"]["lprior"].to_numpy()),
            **flat,
        )


def _end_to_end(by_chain: np.ndarray) -> np.ndarray:
    return by_chain.reshape(-1, *by_chain.shape[2:]).astype(float)
