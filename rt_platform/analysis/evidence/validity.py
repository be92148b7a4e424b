"""External validity: do speeds or profiles improve on A2, and A2 on M0, in predicting risk?

Each person-administration predicts the child's end-of-year outcome by logistic regression,
fitted without the child's school. Intervals count schools as the independent units.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from rt_platform.analysis.evidence.children import by_person, standardised
from rt_platform.analysis.evidence.tables import POPULATIONS, VALIDITY
from rt_platform.analysis.evidence.verdict import Verdict, met_if, no_evidence
from rt_platform.base.policy.profiles import Evidence


def speed_predictors(speeds: pd.DataFrame) -> pd.DataFrame:
    return speeds.apply(standardised)


def profile_predictors(profiles: pd.DataFrame) -> pd.DataFrame:
    """For each profile, the share of the child's families that have it."""
    labels = pd.get_dummies(by_person(profiles)["profile"], dtype=float)
    return labels.groupby(level=[0, 1]).mean()


def cases(
    scores: pd.DataFrame, schools: pd.Series, pack: pd.DataFrame, rules: Evidence
) -> pd.DataFrame:
    """Person-administrations with M0, A2, a school and a usable Pack B outcome."""
    usable = pack[~pack["inconclusive"] | pack["follow_up"]].set_index("student_id")
    outcome = pd.DataFrame(
        {
            "at_risk": (usable["p_below_p25"] >= rules.at_risk_from).astype(float),
            "conclusive": ~usable["inconclusive"],
        }
    )
    joined = scores.assign(school_id=schools.reindex(scores.index)).join(outcome, on="student_id")
    return joined.dropna().astype({"conclusive": bool}).sort_index()


def external_validity(
    cases: pd.DataFrame, predictors: Mapping[str, pd.DataFrame], rules: Evidence
) -> pd.DataFrame:
    """A2 against M0, then A2 with each model's predictors against A2 alone."""
    populations = zip(POPULATIONS, (cases[cases["conclusive"]], cases), strict=True)
    rows = [
        {"population": name, **comparison}
        for name, population in populations
        if _can_cross_validate(population, rules)
        for comparison in _comparisons(population, predictors, rules)
    ]
    return pd.DataFrame(rows, columns=list(VALIDITY.column_names))


def _can_cross_validate(cases: pd.DataFrame, rules: Evidence) -> bool:
    students = cases.groupby(level="student_id")["at_risk"].first()
    at_risk = students.sum()
    return (
        len(students) >= rules.min_students
        and min(at_risk, len(students) - at_risk) >= rules.min_per_outcome
        and cases["school_id"].nunique() >= rules.folds
        # Otherwise some fold would be fitted on one outcome alone.
        and cases.groupby(_folds(cases, rules))["at_risk"].max().sum() >= 2
        and (1 - cases.groupby(_folds(cases, rules))["at_risk"].min()).sum() >= 2
    )


def _folds(cases: pd.DataFrame, rules: Evidence) -> np.ndarray:
    """Deal whole schools to the folds in turn."""
    return pd.factorize(cases["school_id"], sort=True)[0] % rules.folds


def _comparisons(
    cases: pd.DataFrame, predictors: Mapping[str, pd.DataFrame], rules: Evidence
) -> Iterator[dict[str, object]]:
    at_risk, folds = cases["at_risk"].to_numpy(), _folds(cases, rules)
    schools = pd.factorize(cases["school_id"])[0]
    sizes = {
        "n": len(cases),
        "n_students": cases.index.get_level_values("student_id").nunique(),
        "n_schools": schools.max() + 1,
    }

    def predict(score: str, *extra: np.ndarray) -> np.ndarray:
        # With the square, an added predictor gains nothing by merely bending the score's curve.
        columns = np.column_stack([cases[score], cases[score] ** 2, *extra])
        return _held_out_predictions(columns, at_risk, folds)

    def compare(baseline: np.ndarray, candidate: np.ndarray) -> dict[str, object]:
        return {**sizes, **gains(at_risk, baseline, candidate, schools, rules.interval)}

    by_a2 = predict("a2")
    yield {"model": "a2", "baseline": "m0", **compare(predict("m0"), by_a2)}
    for model, columns in predictors.items():
        # A family that the child did not sit counts as average speed.
        extra = columns.reindex(cases.index).fillna(0).to_numpy()
        if extra.any():
            yield {"model": model, "baseline": "a2", **compare(by_a2, predict("a2", extra))}


def _held_out_predictions(
    columns: np.ndarray, at_risk: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import PredefinedSplit, cross_val_predict

    model = LogisticRegression(solver="newton-cholesky")
    split = PredefinedSplit(folds)
    return cross_val_predict(model, columns, at_risk, cv=split, method="predict_proba")[:, 1]


def gains(
    at_risk: np.ndarray,
    baseline: np.ndarray,
    candidate: np.ndarray,
    schools: np.ndarray,
    coverage: float,
) -> dict[str, float]:
    """Brier score and AUC of both predictions, and the gain in each: above 0 is better."""
    result: dict[str, float] = {}
    for name, measure, sign in (("brier", _brier, -1), ("auc", _auc, 1)):
        before, influence_before = measure(at_risk, baseline)
        after, influence_after = measure(at_risk, candidate)
        gain = sign * (after - before)
        margin = _clustered_margin(influence_after - influence_before, schools, coverage)
        result |= {
            f"{name}_baseline": before,
            name: after,
            f"{name}_gain": gain,
            f"{name}_gain_lower": gain - margin,
            f"{name}_gain_upper": gain + margin,
        }
    return result


def _brier(at_risk: np.ndarray, predicted: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean squared error, and each row's influence on it."""
    errors = (at_risk - predicted) ** 2
    return errors.mean(), (errors - errors.mean()) / len(errors)


def _auc(at_risk: np.ndarray, predicted: np.ndarray) -> tuple[float, np.ndarray]:
    """The AUC, and each row's influence on it, from DeLong's placement values."""
    scores = pd.Series(predicted)
    own = scores.groupby(at_risk)
    n_own = own.transform("size")
    others_below = (scores.rank() - own.rank()) / (len(scores) - n_own)
    placement = others_below.where(at_risk == 1, 1 - others_below)
    auc = placement[at_risk == 1].mean()
    return auc, ((placement - auc) / n_own).to_numpy()


def _clustered_margin(influence: np.ndarray, schools: np.ndarray, coverage: float) -> float:
    """Half the width of a cluster-robust t interval."""
    from scipy.special import stdtrit

    totals = np.bincount(schools, influence)
    n = len(totals)
    return stdtrit(n - 1, (1 + coverage) / 2) * np.sqrt(n / (n - 1) * (totals**2).sum())


def validity_verdict(comparisons: pd.DataFrame, rules: Evidence) -> Verdict:
    """Met when the Brier gain's interval is above zero, with and without follow_up children."""
    if len(comparisons) < len(POPULATIONS):
        return no_evidence(
            f"Needs A2 and Pack B outcomes for {rules.min_students} children in {rules.folds} "
            f"schools, with {rules.min_per_outcome} at risk and as many not, spread over schools."
        )
    conclusive, everyone = (
        "{brier_gain:.4f} ({brier_gain_lower:.4f} to {brier_gain_upper:.4f})".format(**row)
        for row in comparisons.to_dict("records")
    )
    return met_if(
        (comparisons["brier_gain_lower"] > 0).all(),
        f"Gain in Brier score over {comparisons['baseline'].iloc[0].upper()}: {conclusive} among "
        f"conclusive children, and {everyone} with follow_up children.",
    )
