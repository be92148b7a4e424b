"""External validity: do speeds or profiles improve on A2, and A2 on M0, in predicting risk?

Each person-administration predicts the child's end-of-year outcome by logistic regression,
fitted without the child's school. The outcome is Pack B's probability itself: a child counts as
at risk with that weight, and as not with the rest. A cut would put everyone with one rating on a
knife edge. Intervals count schools as the independent units.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from rt_platform.analysis.evidence.children import by_person, standardised
from rt_platform.analysis.evidence.tables import POPULATIONS, VALIDITY
from rt_platform.analysis.evidence.verdict import GateVerdict, met_if, no_evidence
from rt_platform.base.policy.profiles import Evidence
from rt_platform.models import MODELS


def baselines(model: str) -> tuple[str, ...]:
    """What a model has to beat. A joint one must also beat A2 with speeds fitted apart."""
    if model == "a2":
        return ("m0",)
    if model in MODELS and MODELS[model].joint:
        return ("a2", "t1c" if MODELS[model].by_family else "t1b")
    return ("a2",)


def trait_predictors(traits: pd.DataFrame) -> pd.DataFrame:
    return traits.apply(standardised)


def profile_predictors(profiles: pd.DataFrame) -> pd.DataFrame:
    """For each profile, the share of the child's families that have it."""
    labels = pd.get_dummies(by_person(profiles)["profile"], dtype=float)
    return labels.groupby(level=[0, 1]).mean()


def cases(scores: pd.DataFrame, schools: pd.Series, pack: pd.DataFrame) -> pd.DataFrame:
    """Person-administrations with M0, A2, a school and a usable Pack B outcome."""
    usable = pack[~pack["inconclusive"] | pack["follow_up"]].set_index("student_id")
    outcome = pd.DataFrame({"risk": usable["p_below_p25"], "conclusive": ~usable["inconclusive"]})
    joined = scores.assign(school_id=schools.reindex(scores.index)).join(outcome, on="student_id")
    return joined.dropna().astype({"conclusive": bool}).sort_index()


def external_validity(
    cases: pd.DataFrame, predictors: Mapping[str, pd.DataFrame], rules: Evidence
) -> pd.DataFrame:
    """A2 against M0, then A2 with each model's predictors against its baselines."""
    populations = zip(POPULATIONS, (cases[cases["conclusive"]], cases), strict=True)
    rows = [
        {"population": name, **comparison}
        for name, population in populations
        if _can_cross_validate(population, rules)
        for comparison in _comparisons(population, predictors, rules)
    ]
    return pd.DataFrame(rows, columns=list(VALIDITY.column_names))


def _can_cross_validate(cases: pd.DataFrame, rules: Evidence) -> bool:
    students = cases.groupby(level="student_id")["risk"].first()
    at_risk = (students >= rules.at_risk_from).sum()
    return (
        len(students) >= rules.min_students
        and min(at_risk, len(students) - at_risk) >= rules.min_per_outcome
        and cases["school_id"].nunique() >= rules.folds
    )


def _folds(cases: pd.DataFrame, rules: Evidence) -> np.ndarray:
    """Deal whole schools to the folds in turn."""
    return pd.factorize(cases["school_id"], sort=True)[0] % rules.folds


def _comparisons(
    cases: pd.DataFrame, predictors: Mapping[str, pd.DataFrame], rules: Evidence
) -> Iterator[dict[str, object]]:
    risk, folds = cases["risk"].to_numpy(), _folds(cases, rules)
    schools = pd.factorize(cases["school_id"])[0]
    sizes = {
        "n": len(cases),
        "n_students": cases.index.get_level_values("student_id").nunique(),
        "n_schools": schools.max() + 1,
    }

    def predict(score: str, *extra: np.ndarray) -> np.ndarray:
        # With the square, an added predictor gains nothing by merely bending the score's curve.
        columns = np.column_stack([cases[score], cases[score] ** 2, *extra])
        return held_out_predictions(columns, risk, folds)

    predicted = {"m0": predict("m0"), "a2": predict("a2")}
    for model, columns in predictors.items():
        # A family that the child did not sit counts as average speed.
        extra = columns.reindex(cases.index).fillna(0).to_numpy()
        if extra.any():
            predicted[model] = predict("a2", extra)
    for model in list(predicted)[1:]:
        for baseline in (name for name in baselines(model) if name in predicted):
            found = gains(risk, predicted[baseline], predicted[model], schools, rules.interval)
            yield {"model": model, "baseline": baseline, **sizes, **found}


def held_out_predictions(columns: np.ndarray, risk: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Logistic regression on a probability, each fold predicted by a fit to the others."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import PredefinedSplit, cross_val_predict

    return cross_val_predict(
        LogisticRegression(solver="newton-cholesky"),
        np.vstack([columns, columns]),
        np.repeat([1, 0], len(risk)),
        cv=PredefinedSplit(np.tile(folds, 2)),
        params={"sample_weight": np.concatenate([risk, 1 - risk])},
        method="predict_proba",
    )[: len(risk), 1]


def gains(
    risk: np.ndarray,
    baseline: np.ndarray,
    candidate: np.ndarray,
    schools: np.ndarray,
    coverage: float,
) -> dict[str, float]:
    """Brier score and AUC of both predictions, and the gain in each: above 0 is better."""
    result: dict[str, float] = {}
    for name, measure, sign in (("brier", _brier, -1), ("auc", _auc, 1)):
        before, influence_before = measure(risk, baseline)
        after, influence_after = measure(risk, candidate)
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


def _brier(risk: np.ndarray, predicted: np.ndarray) -> tuple[float, np.ndarray]:
    """The expected squared error, and each row's influence on it."""
    errors = risk * (1 - predicted) ** 2 + (1 - risk) * predicted**2
    return errors.mean(), (errors - errors.mean()) / len(errors)


def _auc(risk: np.ndarray, predicted: np.ndarray) -> tuple[float, np.ndarray]:
    """The weighted AUC, and each row's influence on it, from DeLong's placement values."""
    _, place = np.unique(predicted, return_inverse=True)
    at_risk, safe = risk / risk.sum(), (1 - risk) / (1 - risk).sum()

    def share_below(weight: np.ndarray) -> np.ndarray:
        tied = np.bincount(place, weight)
        return (tied.cumsum() - tied / 2)[place]

    safe_below, at_risk_above = share_below(safe), 1 - share_below(at_risk)
    auc = min(at_risk @ safe_below, 1.0)
    return auc, at_risk * (safe_below - auc) + safe * (at_risk_above - auc)


def _clustered_margin(influence: np.ndarray, schools: np.ndarray, coverage: float) -> float:
    """Half the width of a cluster-robust t interval."""
    from scipy.special import stdtrit

    totals = np.bincount(schools, influence)
    n = len(totals)
    return stdtrit(n - 1, (1 + coverage) / 2) * np.sqrt(n / (n - 1) * (totals**2).sum())


def validity_verdict(gains: pd.DataFrame, model: str, rules: Evidence) -> GateVerdict:
    """Met when the Brier gain over each baseline is credibly above zero, in both populations."""
    own = gains[gains["model"] == model]
    if own["population"].nunique() < len(POPULATIONS):
        return no_evidence(
            f"Needs A2 and Pack B outcomes for {rules.min_students} children in {rules.folds} "
            f"schools, with {rules.min_per_outcome} at risk and as many not."
        )
    better = (own["brier_gain_lower"] > 0).all()
    if better and (absent := set(baselines(model)) - set(own["baseline"])):
        return no_evidence(f"It must beat {min(absent).capitalize()}, which has no result.")
    gain = "{brier_gain:.4f} ({brier_gain_lower:.4f} to {brier_gain_upper:.4f})"
    sentences = [
        "Gain in Brier score over {}: {} among conclusive children, and {} with follow_up "
        "children.".format(baseline.capitalize(), *map(gain.format_map, rows.to_dict("records")))
        for baseline, rows in own.groupby("baseline")
    ]
    return met_if(better, " ".join(sentences))
