"""The risk model: a logistic regression of ending the year below P25 on M0 and A2.

For a child who sat an earlier term, a second regression weighs this term's log odds against the
mean of their earlier ones. All are log odds of one outcome, so it does not matter which they sat.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rt_platform.achievement.tables import AT_RISK
from rt_platform.analysis.screener import jackknife
from rt_platform.analysis.screener.criteria import (
    EARLIER,
    PACK_B_ADJUSTED,
    PAT_ADJUSTED,
    adjusted,
    normal_score,
)
from rt_platform.base.schema.columns import PERSON

OTHER_SCHOOLS, OTHER_CHILDREN, FROZEN = FITTED_ON = ("other_schools", "other_children", "frozen")
COEFFICIENTS = ["intercept", "m0_slope", "a2_slope"]
WEIGHTS = ["pooled_intercept", "own_weight", "earlier_weight"]
FOLDS = 10
RIDGE = 1e-4  # too weak to shrink a slope, but it keeps one finite if a score separates all
MOST_STEPS = 50
DECIMALS = 6  # hides the last bits of a matrix product, which differ between machines


def logistic(design: np.ndarray, probability: np.ndarray, signs: ArrayLike = 0) -> np.ndarray:
    """Each child counts as a low child and as another, in proportion to their probability.

    Each coefficient keeps its sign or is zero, and a sign of 0 leaves it free. A Newton step is a
    bounded least squares, since scikit-learn's regression takes no bounds.
    """
    from scipy.optimize import lsq_linear
    from scipy.special import expit

    size, sign = design.shape[1], np.asarray(signs)
    bounds = np.where(sign > 0, 0, -np.inf), np.where(sign < 0, 0, np.inf)
    slopes = np.zeros(size)
    for _ in range(MOST_STEPS):
        before, fitted = slopes, expit(design @ slopes)
        information = _information(design, fitted)
        pull = information @ slopes + design.T @ (probability - fitted) - RIDGE * slopes
        root = np.linalg.cholesky(information)
        slopes = lsq_linear(root.T, np.linalg.solve(root, pull), bounds, "bvls").x
        if np.abs(slopes - before).max() < 1e-8:
            break
    return slopes


def fit(children: pd.DataFrame, min_students: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every child's prediction from a fit without them, and each term's model fitted on all."""
    children = children[children.groupby("term")["p_pack_b"].transform("count") >= min_students]
    if children.empty:
        return pd.DataFrame(), pd.DataFrame()
    fold, fitted_on = _folds(children, min_students)
    held_out = [
        predict(children[fold == n], pd.DataFrame(models_of(children[fold != n], min_students)))
        for n in np.unique(fold)
    ]
    scored = pd.concat(held_out).sort_index(ignore_index=True).assign(fitted_on=fitted_on)
    return scored, pd.DataFrame(models_of(children, min_students))


def _folds(children: pd.DataFrame, min_students: int) -> tuple[np.ndarray, str]:
    """A child keeps one fold all year, that of their first school."""
    first_school = children.sort_values("term").groupby("student_id")["school_id"].first()
    fold = jackknife.groups_of(children["student_id"].map(first_school), jackknife.SCHOOLS, FOLDS)
    known = children["p_pack_b"].notna()
    counts = pd.crosstab(children["term"][known], fold[known])
    if (counts.sum(axis="columns") - counts.max(axis="columns")).min() >= min_students:
        return fold, OTHER_SCHOOLS
    return children.groupby([known, "student_id"]).ngroup().to_numpy() % FOLDS, OTHER_CHILDREN


def models_of(children: pd.DataFrame, min_students: int) -> Iterator[dict[str, Any]]:
    """Each term's coefficients and, if enough children sat an earlier term, its weights.

    Teachers may rate against their own class, and may follow the band. So children with only a
    rating get an intercept and a step at the cut of their own: they sharpen the slopes, and PAT
    alone sets the level. Those with PAT get a step too, which takes up any teaching that followed
    the flag. All three are then dropped, so a risk is that of a child who gets no extra teaching.
    """
    so_far: list[pd.Series] = []
    for term, own in children.dropna(subset="p_pack_b").groupby("term"):
        own = own.assign(**_earlier(own, so_far))
        has_pat = own["pat"].notna().to_numpy()
        apart = ~has_pat & (has_pat.sum() >= min_students)
        target, design = _target(own, apart, min_students), _design(own)
        flagged = own["band"].isin(AT_RISK).to_numpy()
        dropped = np.column_stack([apart, apart & flagged, ~apart & flagged])
        slopes = _kept(design, dropped, target, sign=-1)
        so_far.append(pd.Series(design @ slopes, own["student_id"]))
        pooled = np.column_stack([np.ones(len(own)), so_far[-1], own[EARLIER]])
        both = own[EARLIER].notna().to_numpy()
        weights = np.full(3, np.nan)
        if (both & ~apart).sum() >= min_students:
            weights = _kept(pooled[both], dropped[both], target[both], sign=1)
        named = zip([*COEFFICIENTS, *WEIGHTS], [*slopes, *weights], strict=True)
        yield {"term": term, "n": len(own), **dict(named)}


def _information(design: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    return (design.T * fitted * (1 - fitted)) @ design + RIDGE * np.eye(design.shape[1])


def _kept(design: np.ndarray, dropped: np.ndarray, target: np.ndarray, sign: int) -> np.ndarray:
    """An intercept and two slopes, neither of which may say that a higher score is worse.

    The last column is the step for teaching. It costs precision, so the fit with it counts only as
    far as the step lowers the risk by more than its standard error (Breiman's garrotte).
    """
    from scipy.special import expit

    whole, signs = np.column_stack([design, dropped]), [0, sign, sign, 0, 0, 0]
    taught, plain = logistic(whole, target, signs), logistic(whole[:, :-1], target, signs[:-1])
    variance = np.linalg.inv(_information(whole, expit(whole @ taught)))[-1, -1]
    share = 1 - variance / taught[-1] ** 2 if taught[-1] < -np.sqrt(variance) else 0
    return (share * taught[:3] + (1 - share) * plain[:3]).round(DECIMALS) + 0.0


def _target(children: pd.DataFrame, apart: np.ndarray, min_students: int) -> np.ndarray:
    """Each child's adjusted probability: from PAT where enough have it, and else from Pack B."""
    by_pat = ~apart & (children["pat"].count() >= min_students)
    target = np.empty(len(children))
    for criterion, own in {PAT_ADJUSTED: by_pat, PACK_B_ADJUSTED: ~by_pat}.items():
        if own.any():
            target[own] = adjusted(children[own], criterion, np.ones((1, own.sum())))[0]
    return target


def _design(children: pd.DataFrame) -> np.ndarray:
    m0 = normal_score(children["percentile"])
    return np.column_stack([np.ones(len(children)), m0, children["theta"]])


def _earlier(children: pd.DataFrame, so_far: list[pd.Series]) -> dict[str, pd.Series]:
    """From each earlier term's log odds, by student."""
    ids = children["student_id"]
    by_term = pd.DataFrame({n: ids.map(term) for n, term in enumerate(so_far)}, ids.index)
    by_term = by_term.astype(float)
    return {"n_earlier_terms": by_term.count(axis=1), EARLIER: by_term.mean(axis=1).round(DECIMALS)}


def predict(children: pd.DataFrame, models: pd.DataFrame) -> pd.DataFrame:
    """Each child by the model of the same term of the year, where there is one."""
    from scipy.special import expit

    models = models.set_index(term_of_year(models["term"]))[[*COEFFICIENTS, *WEIGHTS]].astype(float)
    children = children[term_of_year(children["term"]).isin(models.index)]
    so_far: list[pd.Series] = []
    terms = [children.head(0).assign(n_earlier_terms=0, p_below_p25=0.0, **{EARLIER: 0.0})]
    for _, own in children.groupby("term"):
        model, earlier = models.loc[term_of_year(own["term"]).iloc[0]], _earlier(own, so_far)
        alone = pd.Series(_design(own) @ model[COEFFICIENTS].to_numpy(), own.index)
        so_far.append(alone.set_axis(own["student_id"]))
        intercept, own_weight, earlier_weight = model[WEIGHTS]
        log_odds = (intercept + own_weight * alone + earlier_weight * earlier[EARLIER]).fillna(
            alone
        )
        terms.append(own.assign(**earlier, p_below_p25=expit(log_odds).round(DECIMALS)))
    return pd.concat(terms).sort_index()


def score_frozen(
    children: pd.DataFrame, models: pd.DataFrame, frozen: pd.DataFrame
) -> pd.DataFrame:
    """Predictions by a frozen year's models.

    A child of the frozen year keeps theirs, unless their scores up to that term have changed.
    """
    scored = predict(children, models).assign(fitted_on=FROZEN).reset_index(drop=True)
    same, results = [*PERSON, "percentile", "theta"], [EARLIER, "p_below_p25", "fitted_on"]
    stored = scored[same].merge(frozen[[*same, *results, "n_earlier_terms"]], how="left")
    lost_a_term = stored["n_earlier_terms"].astype(float) > scored["n_earlier_terms"]
    changed = (stored["fitted_on"].isna() | lost_a_term)[scored["term"].sort_values().index]
    kept = ~changed.groupby(scored["student_id"]).cummax().sort_index()
    return scored.assign(**{name: stored[name].where(kept, scored[name]) for name in results})


def by_term(scored: pd.DataFrame, models: pd.DataFrame, terms: Iterable[str]) -> pd.DataFrame:
    """How many children each term has predictions for, and how far its model leans on a score."""
    found = pd.DataFrame({"term": list(terms)})
    slopes = models.set_index(term_of_year(models["term"]))[COEFFICIENTS[1:]].min(axis="columns")
    return found.assign(
        n_scored=found["term"].map(scored["term"].value_counts()).fillna(0),
        steepest_slope=term_of_year(found["term"]).map(slopes),
    )


def term_of_year(terms: pd.Series) -> pd.Series:
    """2025-T1 as T1."""
    return terms.str[-2:]
