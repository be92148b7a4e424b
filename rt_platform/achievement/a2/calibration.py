"""A2's calibration: the item and population draws from which any child can be scored."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from rt_platform.achievement.a2.rows import ITEM

if TYPE_CHECKING:
    import xarray as xr

# Thinning moves a child's SD by about the relative SD of sd_person, over the root of the draws.
DRAWS, DRAWS_IF_LOOSE, LOOSE_RELATIVE_SD = 200, 1000, 0.1


@dataclass(frozen=True)
class A2Calibration:
    """Draws with the chains laid end to end: S draws and I items."""

    items: pd.DataFrame  # probe, item_id, partial
    lattice: np.ndarray
    b0: np.ndarray  # (S,)
    b: np.ndarray  # (S, I), mean-centred
    step: np.ndarray  # (S, I), 0 for a binary item
    sd_person: np.ndarray  # (S,)
    sd_testlet: dict[str, np.ndarray]  # by probe; empty if there are no testlet effects
    term_mean: dict[str, np.ndarray] = field(default_factory=dict)  # by term; others' is 0
    discrimination: dict[str, np.ndarray] = field(default_factory=dict)  # by probe; others' is 1

    @classmethod
    def from_draws(cls, draws: "xr.DataTree") -> Self:
        posterior, constants = draws["posterior"], draws["constant_data"]
        flat = {name: np.concatenate(v.to_numpy()) for name, v in posterior.data_vars.items()}
        items = pd.DataFrame({name: constants[name].to_numpy() for name in ITEM})
        step = np.zeros_like(flat["b"])
        step[:, items["partial"]] = flat.get("step", 0)

        def by_label(name: str) -> dict[str, np.ndarray]:
            labels = posterior[f"{name}_dim"].to_numpy() if name in flat else []
            return {str(label): flat[name][:, n] for n, label in enumerate(labels)}

        return cls(
            items=items,
            lattice=constants["lattice"].to_numpy(),
            b0=flat["b0"],
            b=flat["b"],
            step=step,
            sd_person=flat["sd_person"][:, 0],
            sd_testlet=by_label("sd_testlet"),
            term_mean={t.removesuffix(",theta"): mean for t, mean in by_label("term_mean").items()},
            discrimination=by_label("discrimination"),
        )

    def thinned(self) -> Self:
        """As many of the draws as scoring needs, evenly spaced."""
        loose = self.sd_person.std() > LOOSE_RELATIVE_SD * self.sd_person.mean()
        size = DRAWS_IF_LOOSE if loose else DRAWS
        kept = np.unique(np.linspace(0, len(self.b0) - 1, size).astype(int))
        return replace(
            self,
            b0=self.b0[kept],
            b=self.b[kept],
            step=self.step[kept],
            sd_person=self.sd_person[kept],
            sd_testlet={probe: sd[kept] for probe, sd in self.sd_testlet.items()},
            term_mean={term: mean[kept] for term, mean in self.term_mean.items()},
            discrimination={probe: slope[kept] for probe, slope in self.discrimination.items()},
        )

    def item_summary(self) -> pd.DataFrame:
        """Each item's difficulty and, under partial credit, its step: thresholds are b ∓ step."""
        b, step = (
            self.items.assign(parameter=name, mean=draws.mean(axis=0), sd=draws.std(axis=0, ddof=1))
            for name, draws in (("b", self.b), ("step", self.step))
        )
        return pd.concat([b, step[step["partial"]]])


def constant_data(items: pd.DataFrame, terms: list[str], lattice: np.ndarray) -> "xr.Dataset":
    """What a file of draws needs beside them to be read as a calibration."""
    import xarray as xr

    names = {name: ("item", items[name].to_numpy(dtype=str)) for name in ("probe", "item_id")}
    partial = ("item", items["partial"].to_numpy())
    others = {"term": ("terms", np.array(terms, dtype=str)), "lattice": ("point", lattice)}
    return xr.Dataset({**names, "partial": partial, **others})
