"""The risk model: a logistic regression of ending the year below P25 on M0 and A2.

For a child who sat an earlier term, a second regression weighs this term's log odds against the
mean of their earlier ones. All are log odds of one outcome, so it does not matter which they sat.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from rt_platform.analysis.screener import jackknife
from rt_platform.analysis.screener.criteria import APART, EARLIER, adjusted, normal_score
from rt_platform.base.schema.columns import PERSON

OTHER_SCHOOLS, OTHER_CHILDREN, FROZEN = FITTED_ON = ("other_schools", "other_children", "frozen")
COEFFICIENTS = ["intercept", "m0_slope", "a2_slope"]
WEIGHTS = ["pooled_intercept", "own_weight", "earlier_weight"]
FOLDS = 10
DECIMALS = 6  # hides the last bits of a matrix product, which differ between machines


def logistic(design: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """Each child counts as a low child and as another, in proportion to their probability."""
    from sklearn.linear_model import LogisticRegression

    # The ridge is far too weak to shrink a slope. It keeps one finite if a score separates all.
    model = LogisticRegression(C=1e4, fit_intercept=False, solver="newton-cholesky", tol=1e-8)
    is_low = np.repeat([1, 0], len(design))
    model.fit(np.tile(design, (2, 1)), is_low, np.concatenate([probability, 1 - probability]))
    return model.coef_[0].round(DECIMALS)


def fit(children: pd.DataFrame, min_students: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every child's prediction from a fit without them, and each term's model fitted on all."""
    children = children[children.groupby("term")["p_pack_b"].transform("count") >= min_students]
    if children.empty:
        return pd.DataFrame(), pd.DataFrame()
    fold, fitted_on = _folds(children, min_students)
    held_out = [
        _predict(children[fold == n], pd.DataFrame(_models(children[fold != n], min_students)))
        for n in np.unique(fold)
    ]
    scored = pd.concat(held_out).sort_index(ignore_index=True).assign(fitted_on=fitted_on)
    return scored, pd.DataFrame(_models(children, min_students))


def _folds(children: pd.DataFrame, min_students: int) -> tuple[np.ndarray, str]:
    """A child keeps one fold all year, that of their first school."""
    first_school = children.sort_values("term").groupby("student_id")["school_id"].first()
    fold = jackknife.groups_of(children["student_id"].map(first_school), jackknife.SCHOOLS, FOLDS)
    known = children["p_pack_b"].notna()
    counts = pd.crosstab(children["term"][known], fold[known])
    if (counts.sum(axis="columns") - counts.max(axis="columns")).min() >= min_students:
        return fold, OTHER_SCHOOLS
    return children.groupby([known, "student_id"]).ngroup().to_numpy() % FOLDS, OTHER_CHILDREN


def _models(children: pd.DataFrame, min_students: int) -> Iterator[dict[str, Any]]:
    """Each term's coefficients and, if enough children sat an earlier term, its weights.

    Teachers may rate against their own class, so children with only a rating get an intercept of
    their own, which is then dropped. They sharpen the slopes, and PAT alone sets the level.
    """
    so_far: list[pd.Series] = []
    for term, own in children.dropna(subset="p_pack_b").groupby("term"):
        has_pat = own["has_pat"].to_numpy(bool)
        apart = ~has_pat & (has_pat.sum() >= min_students)
        own = own.assign(**_earlier(own, so_far), **{APART: apart})
        target, design = adjusted(own, np.ones((1, len(own))))[0], _design(own)
        slopes = logistic(np.column_stack([design, apart]), target)[:-1]
        so_far.append(pd.Series(design @ slopes, own["student_id"]))
        pooled = np.column_stack([np.ones(len(own)), so_far[-1], own[EARLIER], apart])
        both = own[EARLIER].notna().to_numpy()
        enough = (both & ~apart).sum() >= min_students
        weights = logistic(pooled[both], target[both])[:-1] if enough else np.full(3, np.nan)
        named = zip([*COEFFICIENTS, *WEIGHTS], [*slopes, *weights], strict=True)
        yield {"term": term, "n": len(own), **dict(named)}


def _design(children: pd.DataFrame) -> np.ndarray:
    m0 = normal_score(children["percentile"])
    return np.column_stack([np.ones(len(children)), m0, children["theta"]])


def _earlier(children: pd.DataFrame, so_far: list[pd.Series]) -> dict[str, pd.Series]:
    """From each earlier term's log odds, by student."""
    ids = children["student_id"]
    by_term = pd.DataFrame({n: ids.map(term) for n, term in enumerate(so_far)}, ids.index)
    by_term = by_term.astype(float)
    return {"n_earlier_terms": by_term.count(axis=1), EARLIER: by_term.mean(axis=1).round(DECIMALS)}


def _predict(children: pd.DataFrame, models: pd.DataFrame) -> pd.DataFrame:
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
    scored = _predict(children, models).assign(fitted_on=FROZEN).reset_index(drop=True)
    same, results = [*PERSON, "percentile", "theta"], [EARLIER, "p_below_p25", "fitted_on"]
    stored = scored[same].merge(frozen[[*same, *results, "n_earlier_terms"]], how="left")
    lost_a_term = stored["n_earlier_terms"].astype(float) > scored["n_earlier_terms"]
    changed = (stored["fitted_on"].isna() | lost_a_term)[scored["term"].sort_values().index]
    kept = ~changed.groupby(scored["student_id"]).cummax().sort_index()
    return scored.assign(**{name: stored[name].where(kept, scored[name]) for name in results})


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
