"""The same children's growth on A2's scale. Raw scores and percentile bands cannot show it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from rt_platform.achievement.a2.calibration import A2Calibration
from rt_platform.achievement.a2.rows import A2Design
from rt_platform.achievement.tables import BANDS
from rt_platform.analysis.screener.reliability_tables import APPROXIMATE, FITTED, FROZEN
from rt_platform.analysis.screener.same_children import Step, departure
from rt_platform.base.intervals import Z
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import ITEM
from rt_platform.sampling.fitted import LATER_TERM
from rt_platform.sampling.terms import TERM_MEAN, term_groups

if TYPE_CHECKING:
    import xarray as xr

LEAST_LINK_ITEMS = 3
LEAST_FOLLOWED = 10
Change = tuple[float, float]  # in logits, and its variance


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

    def change(self, term: str, other: str) -> Change:
        """One term's mean less another's."""
        pair = self.covariance.loc[[term, other], [term, other]].to_numpy()
        return self.mean[term] - self.mean[other], np.trace(pair) - 2 * pair[0, 1]


@dataclass(frozen=True)
class Measured:
    """One cohort's tables: the item analysis, and A2's parameters, items and persons."""

    analysed: pd.DataFrame
    parameters: pd.DataFrame
    items: pd.DataFrame
    persons: pd.DataFrame

    def items_of(self, term: str) -> pd.DataFrame:
        return self.analysed[self.analysed["term"] == term]

    def scores_of(self, term: str) -> pd.DataFrame:
        return self.persons[(self.persons["term"] == term) & (self.persons["n_rows"] > 0)]

    @property
    def calibrated(self) -> pd.DataFrame:
        names = {"mean": "difficulty", "sd": "difficulty_se"}
        return self.items[self.items["parameter"] == "b"].rename(columns=names)

    def right_or_wrong(self, term: str) -> pd.DataFrame:
        """A term's calibrated items, less those of partial credit, whose slope is their own."""
        whole = self.items.drop_duplicates(ITEM, keep=False)[ITEM]
        return self.calibrated.merge(whole).merge(self.items_of(term)[ITEM])

    def log_odds(self, term: str, children: pd.Series, items: pd.DataFrame) -> Change:
        """These children's mean log odds on these items, which any year level would share."""
        scores, own = self.scores_of(term), self.calibrated.merge(items)
        b0 = self.parameters.set_index("parameter").loc["b0", "mean"]
        gap, variance = departure(scores, children)
        variance += (scores["mean"].var() + (scores["sd"] ** 2).mean()) / len(scores)
        variance += (own["difficulty_se"] ** 2).mean() / len(own)
        return b0 + scores["mean"].mean() + gap - own["difficulty"].mean(), variance


def of_the_same_children(means: TermMeans, measured: Measured, step: Step) -> Change:
    """The change in A2's term means, moved from all who sat to the children who are followed."""
    change, variance = means.change(step.term, step.previous)
    now, before = (
        departure(measured.scores_of(term), step.children) for term in (step.term, step.previous)
    )
    return change + now[0] - before[0], variance + now[1] + before[1]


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


def growth(
    means: TermMeans,
    steps: Sequence[Step],
    change: Callable[[Step], Change],
    measured: Measured,
    level_before: Measured,
) -> pd.DataFrame:
    """A row for each term. `change` measures a step between two of the cohort's own terms."""
    terms, by_term = sorted(set(measured.analysed["term"])), {step.term: step for step in steps}
    # A frozen calibration's items link the terms that it scores.
    frozen = [measured.calibrated.assign(term="")] if means.method.eq(FROZEN).any() else []
    groups = term_groups(pd.concat([measured.analysed, *frozen]))

    def since_before(step: Step | None) -> dict[str, Any]:
        if step is None:
            return {"note": "This is the first term, so there is none to compare it with."}
        row = {"previous_term": step.previous, "n_followed": len(step.children)}
        if step.is_retest:
            return row | {"note": "This is a retest of children at risk, who would rise by chance."}
        if len(step.children) < LEAST_FOLLOWED:
            return row | {"note": f"Too few of the same children sat {step.previous}."}
        if step.previous not in terms:
            return row | _from_the_level_before(step, measured, level_before)
        if not any({step.previous, step.term} <= set(group) for group in groups):
            note = f"No item links it with {step.previous}, so the two cannot be compared."
            return row | {"mean": np.nan, "n_link_items": 0, "note": note}
        error, n_shared = linking_error(*map(measured.items_of, (step.previous, step.term)))
        row |= _columns("growth", change(step), error)
        row |= {"linking_error": error, "n_link_items": n_shared}
        if np.isnan(error):
            row["note"] = (
                f"It shares under {LEAST_LINK_ITEMS} items with {step.previous}, so the linking "
                "error is unknown and the interval is too narrow."
            )
        return row

    table = pd.DataFrame(
        {"term": term, "mean": means.mean[term], "method": means.method[term], "growth": np.nan}
        | since_before(by_term.get(term))
        | _against_frozen(means, measured, term)
        for term in terms
    )
    return table.assign(effect_size=table["growth"] / means.sd_person).round(6)


def _columns(name: str, change: Change, linking: float) -> dict[str, float]:
    value, margin = change[0], Z * np.sqrt(change[1] + np.nan_to_num(linking) ** 2)
    return {name: value, f"{name}_lower": value - margin, f"{name}_upper": value + margin}


def _from_the_level_before(step: Step, now: Measured, before: Measured) -> dict[str, Any]:
    """Each year level has a scale of its own, so only items that both terms have can join them."""
    if before.parameters.empty or now.parameters.empty:
        note = (
            "A2 is blocked or absent in one of the two years, so only the children's bands can be "
            "compared."
        )
        return {"note": note}
    first, second = before.right_or_wrong(step.previous), now.right_or_wrong(step.term)
    error, n_shared = linking_error(first, second)
    if np.isnan(error):
        note = (
            f"A2 has under {LEAST_LINK_ITEMS} items that link it with the year level before, so "
            "only the children's bands can be compared."
        )
        return {"n_link_items": n_shared, "note": note}
    shared = first[ITEM].merge(second[ITEM])
    late = now.log_odds(step.term, step.children, shared)
    early = before.log_odds(step.previous, step.children, shared)
    columns = _columns("growth", (late[0] - early[0], late[1] + early[1]), error)
    return columns | {"linking_error": error, "n_link_items": n_shared}


def _against_frozen(means: TermMeans, measured: Measured, term: str) -> dict[str, Any]:
    for other in means.method.index[means.method == FITTED]:
        if means.method[term] == FROZEN and other[4:] == term[4:]:
            error, _ = linking_error(measured.calibrated, measured.items_of(term))
            columns = _columns("against_frozen", means.change(term, other), error)
            return columns | {"frozen_term": other}
    return {}


def band_moves(sittings: pd.DataFrame, steps: Sequence[Step]) -> Iterator[pd.DataFrame]:
    """For each step, how many of the children who are followed had each pair of bands."""
    by_term = sittings.pivot(index="student_id", columns="term", values="band")
    pairs = pd.MultiIndex.from_product([BANDS, BANDS], names=["previous_band", "band"])
    for step in steps:
        counts = by_term.loc[step.children, [step.previous, step.term]].value_counts()
        if counts.any():
            counts = counts.reindex(pairs, fill_value=0).reset_index(name="n")
            yield counts.assign(previous_term=step.previous, term=step.term)
