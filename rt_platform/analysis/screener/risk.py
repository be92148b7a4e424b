"""The risk model: a logistic regression of ending the year below P25 on M0 and A2."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from rt_platform.analysis.screener import jackknife
from rt_platform.analysis.screener.accuracy import stacked
from rt_platform.analysis.screener.criteria import adjusted, normal_score
from rt_platform.base.schema.columns import PERSON

OTHER_SCHOOLS, OTHER_CHILDREN, FROZEN = FITTED_ON = ("other_schools", "other_children", "frozen")
COEFFICIENTS = ["intercept", "m0_slope", "a2_slope"]
FOLDS = 10
DECIMALS = 6  # hides the last bits of a matrix product, which differ between machines


def _design(children: pd.DataFrame) -> np.ndarray:
    m0 = normal_score(children["percentile"])
    return np.column_stack([np.ones(len(children)), m0, children["theta"]])


def _probability(log_odds: np.ndarray) -> np.ndarray:
    from scipy.special import expit

    return expit(log_odds).round(DECIMALS)


def logistic(design: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Each child counts as a low child and as another, in proportion to their probability."""
    from sklearn.linear_model import LogisticRegression

    # The ridge is far too weak to shrink a slope. It keeps one finite if a score separates all.
    model = LogisticRegression(C=1e4, fit_intercept=False, tol=1e-8, max_iter=1000)
    is_low = np.repeat([1, 0], len(design))
    model.fit(np.tile(design, (2, 1)), is_low, np.concatenate([probability, 1 - probability]))
    return model.coef_[0]


def fit(children: pd.DataFrame, min_students: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every child's prediction from a fit without them, and each term's model fitted on all."""
    fits = [
        _fit_term(term, min_students)
        for _, term in children.groupby("term")
        if term["p_pack_b"].count() >= min_students
    ]
    return stacked(scored for scored, _ in fits), pd.DataFrame([model for _, model in fits])


def _fit_term(children: pd.DataFrame, min_students: int) -> tuple[pd.DataFrame, dict[str, Any]]:
    known = children["p_pack_b"].notna().to_numpy()
    folds = jackknife.groups_of(children["school_id"], jackknife.SCHOOLS, FOLDS)
    fitted_on = OTHER_SCHOOLS
    if known.sum() - np.bincount(folds[known]).max() < min_students:
        folds, fitted_on = (known.cumsum() % FOLDS), OTHER_CHILDREN
    samples, design = jackknife.samples_of(folds)[:, known], _design(children)
    targets = adjusted(children[known], samples)
    slopes = np.array(
        [
            logistic(design[known][sample], target[sample])
            for sample, target in zip(samples > 0, targets, strict=True)
        ]
    )
    held_out = _probability((design * slopes[1:][folds]).sum(axis=1))
    model = {"term": children["term"].iloc[0], "n": known.sum()}
    model |= zip(COEFFICIENTS, slopes[0].round(DECIMALS), strict=True)
    return children.assign(p_below_p25=held_out, fitted_on=fitted_on), model


def score_frozen(
    children: pd.DataFrame, models: pd.DataFrame, earlier: pd.DataFrame
) -> pd.DataFrame:
    """Score each child by the model of the same term of the year, where there is one.

    A child who was in the frozen year, and whose scores have not moved, keeps their prediction.
    """
    slopes = models.set_index(term_of_year(models["term"]))[COEFFICIENTS]
    children = children[term_of_year(children["term"]).isin(slopes.index)]
    own = slopes.loc[term_of_year(children["term"])].to_numpy()
    predicted = _probability((_design(children) * own).sum(axis=1))
    same = [*PERSON, "percentile", "theta"]
    kept = children.merge(earlier[[*same, "p_below_p25", "fitted_on"]], how="left", on=same)
    return kept.fillna({"p_below_p25": pd.Series(predicted), "fitted_on": FROZEN})


def by_term(scored: pd.DataFrame, terms: Iterable[str]) -> pd.DataFrame:
    """How many children each term has predictions for, and how those go with M0."""
    each = scored.groupby("term")
    found = pd.DataFrame(
        {
            "n_scored": each.size(),
            "r_with_m0": each.apply(lambda rows: rows["p_below_p25"].corr(rows["percentile"])),
        }
    )
    return found.reindex(list(terms)).fillna({"n_scored": 0}).reset_index()


def term_of_year(terms: pd.Series) -> pd.Series:
    """2025-T1 as T1."""
    return terms.str[-2:]
