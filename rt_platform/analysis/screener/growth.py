"""Growth between terms on A2's scale. Raw scores and percentile bands cannot show it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from rt_platform.achievement.a2.calibration import A2Calibration
from rt_platform.achievement.a2.rows import A2Design
from rt_platform.achievement.tables import BANDS
from rt_platform.analysis.screener.reliability_tables import APPROXIMATE, FITTED, FROZEN
from rt_platform.base.intervals import Z
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import ITEM
from rt_platform.sampling.fitted import LATER_TERM
from rt_platform.sampling.terms import TERM_MEAN, term_groups

if TYPE_CHECKING:
    import xarray as xr

LEAST_LINK_ITEMS = 3


@dataclass(frozen=True)
class TermMeans:
    """All but the last are indexed by term."""

    mean: pd.Series
    covariance: pd.DataFrame
    method: pd.Series
    sd_person: float

    @classmethod
    def of_a2(cls, summary: pd.DataFrame, draws: "xr.DataTree") -> Self:
        """Those that A2 has: of the terms that it was fitted on, and of any that it scored."""
        constants = draws["constant_data"]
        terms = list(constants["term"].to_numpy()) if "term" in constants else []
        calibration = A2Calibration.from_draws(draws)
        fitted = pd.DataFrame(calibration.term_mean)
        if len(terms) == 1:
            fitted = pd.DataFrame(0.0, range(2), terms)
        later = summary[summary["note"] == LATER_TERM]
        later = later.set_axis(later["parameter"].str.extract(rf"{TERM_MEAN}\[([^,]+)")[0])
        mean = pd.concat([fitted.mean(), later["mean"]]).astype(float)
        covariance = fitted.cov().reindex(index=mean.index, columns=mean.index, fill_value=0.0)
        covariance += np.diag(later["sd"].reindex(mean.index, fill_value=0) ** 2)
        method = np.where(mean.index.isin(later.index), FROZEN, FITTED)
        return cls(mean, covariance, pd.Series(method, mean.index), calibration.sd_person.mean())

    @classmethod
    def approximate(cls, rows: pd.DataFrame, policy: Policy) -> Self:
        """From the normal approximation to A2, with a mean for each term."""
        from rt_platform.achievement.a2.rough import rough_fit

        design = A2Design.of(rows, term_means=True)
        rough, basis = rough_fit(design, policy), design.term_basis
        own = slice(len(design.items), len(design.items) + basis.shape[1])
        terms = design.terms or [str(rows["term"].iloc[0])]
        return cls(
            pd.Series(basis @ rough.estimate[own], terms),
            pd.DataFrame(basis @ rough.covariance[own, own] @ basis.T, terms, terms),
            pd.Series(APPROXIMATE, terms),
            np.sqrt(rough.theta_variance),
        )

    def difference(self, name: str, term: str, other: str, linking: float) -> dict[str, float]:
        """The columns of one term's mean less another's."""
        pair = self.covariance.loc[[term, other], [term, other]].to_numpy()
        margin = Z * np.sqrt(np.trace(pair) - 2 * pair[0, 1] + np.nan_to_num(linking) ** 2)
        change = self.mean[term] - self.mean[other]
        return {name: change, f"{name}_lower": change - margin, f"{name}_upper": change + margin}


def linking_error(first: pd.DataFrame, second: pd.DataFrame) -> tuple[float, int]:
    """The error in linking two tables of difficulties, and the number of items that link them.

    If the shared items all moved alike, which of them were shared would not matter. The variance
    of their moves beyond sampling error is DerSimonian and Laird's.
    """
    both = first.merge(second, on=ITEM).dropna(subset=["difficulty_x", "difficulty_y"])
    if len(both) < LEAST_LINK_ITEMS:
        return np.nan, len(both)
    move = both["difficulty_y"] - both["difficulty_x"]
    weight = 1 / (both["difficulty_se_x"] ** 2 + both["difficulty_se_y"] ** 2)
    share = weight / weight.sum()
    excess = weight @ (move - share @ move) ** 2 - (len(both) - 1)
    variance = max(excess, 0) / (weight.sum() - weight @ share)
    return float(np.sqrt(variance * (share @ share))), len(both)


def growth(means: TermMeans, items: pd.DataFrame, calibrated: pd.DataFrame) -> pd.DataFrame:
    """A row for each term of `items`, the item analysis. `calibrated` is A2's table of items."""
    return pd.DataFrame(_by_term(means, items, calibrated)).round(6)


def band_moves(bands: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """For each term but the first, the children with each pair of bands."""
    by_term = bands.pivot(index="student_id", columns="term", values="band")
    pairs = pd.MultiIndex.from_product([BANDS, BANDS], names=["previous_band", "band"])
    for previous, term in pairwise(sorted(by_term)):
        counts = by_term[[previous, term]].value_counts().reindex(pairs, fill_value=0)
        yield counts.reset_index(name="n").assign(previous_term=previous, term=term)


def _by_term(
    means: TermMeans, items: pd.DataFrame, calibrated: pd.DataFrame
) -> Iterator[dict[str, Any]]:
    of_term = {str(term): own for term, own in items.groupby("term")}
    calibrated = calibrated[calibrated["parameter"] == "b"].rename(
        columns={"mean": "difficulty", "sd": "difficulty_se"}
    )
    # A frozen calibration's items link the terms that it scores.
    links = [items, calibrated.assign(term="")] if means.method.eq(FROZEN).any() else [items]
    groups = term_groups(pd.concat(links))
    frozen_terms = means.method.index[means.method == FITTED]
    for previous, term in zip([None, *of_term], of_term, strict=False):
        row: dict[str, Any] = {"term": term, "mean": means.mean[term], "method": means.method[term]}
        row["previous_term"] = previous
        if previous is None:
            row["note"] = "This is the first term, so there is none to compare it with."
        elif not any({previous, term} <= set(group) for group in groups):
            row["note"] = f"No item links it with {previous}, so the two cannot be compared."
            row |= {"mean": np.nan, "n_link_items": 0}
        else:
            error, n_shared = linking_error(of_term[previous], of_term[term])
            row |= means.difference("growth", term, previous, error)
            row["effect_size"] = row["growth"] / means.sd_person
            row |= {"linking_error": error, "n_link_items": n_shared}
            if np.isnan(error):
                row["note"] = (
                    f"It shares under {LEAST_LINK_ITEMS} items with {previous}, so the linking "
                    "error is unknown and the interval is too narrow."
                )
        for other in frozen_terms:
            if row["method"] == FROZEN and other[4:] == term[4:]:
                error, _ = linking_error(calibrated, of_term[term])
                row |= means.difference("against_frozen", term, other, error)
                row["frozen_term"] = other
        yield row
