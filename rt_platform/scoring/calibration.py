"""A calibration: a fit's item and population draws, from which any child can be scored."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from rt_platform.models import MODELS, Model
from rt_platform.sampling.posterior import read_netcdf

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class Calibration:
    """Draws with the chains laid end to end: S draws, I items, K traits and F speeds.

    log time ~ Normal(beta0 + beta[item] − speed, sigma_rt[speed])
    logit P(correct) = b0 + θ − b[item] + gamma_rapid · rapid
    a person's traits ~ MultiNormal(0, covariance)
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
    b0: np.ndarray | None = None  # (S,)
    b: np.ndarray | None = None  # (S, I), mean-centred
    sigma_b: np.ndarray | None = None  # (S,)
    gamma_rapid: np.ndarray | None = None  # (S,)

    @property
    def speeds(self) -> tuple[str, ...]:
        """`pooled`, or the families in alphabetical order."""
        return self.traits[1:] if self.model.joint else self.traits

    @property
    def covariance(self) -> np.ndarray:
        return self.sd_person[:, :, None] * self.correlation * self.sd_person[:, None, :]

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
        return cls(
            model=model,
            items=pd.DataFrame(items).astype(str),
            traits=traits,
            correlation=correlation,
            log_prior=_end_to_end(draws["log_prior"]["lprior"].to_numpy()),
            **flat,
        )


def _end_to_end(by_chain: np.ndarray) -> np.ndarray:
    return by_chain.reshape(-1, *by_chain.shape[2:]).astype(float)
