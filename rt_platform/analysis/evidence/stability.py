"""Stability: whether a child's speeds and profiles are alike from one term to another."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from rt_platform.analysis.evidence.children import by_person
from rt_platform.analysis.evidence.verdict import (
    MET,
    NO_EVIDENCE,
    NOT_MET,
    GateVerdict,
    met_if,
    no_evidence,
)
from rt_platform.analysis.profiles.wording import with_wording
from rt_platform.base.intervals import FISHER_MIN_PAIRS, fisher
from rt_platform.base.policy.profiles import Evidence

PAIR = ("first_term", "second_term", "n")


def speed_stability(speeds: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Pearson's r for each model, speed and pair of terms."""
    rows = [
        (model, trait, *terms, len(first), *_pearson(first, second))
        for model, traits in speeds.items()
        for trait, values in traits.items()
        for terms, first, second in _term_pairs(values)
        if min(first.nunique(), second.nunique()) > 1
    ]
    return pd.DataFrame(rows, columns=["model", "trait", *PAIR, "correlation", "lower", "upper"])


def profile_stability(profiles: pd.DataFrame) -> pd.DataFrame:
    """Agreement and Cohen's kappa for each family and pair of terms."""
    rows = [
        (family, *terms, len(first), *_agreement(first, second))
        for family, labels in by_person(profiles).groupby("family", observed=True)
        for terms, first, second in _term_pairs(labels["profile"].astype(str))
    ]
    return pd.DataFrame(rows, columns=["family", *PAIR, "agreement", "kappa"])


def label_stability(profiles: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Each named label's own kappa. Over all profiles, the common ones would hide a rare one."""
    rows = [
        (family, label, *terms, len(first), (held | again).sum(), _agreement(held, again)[1])
        for family, labels in by_person(profiles).groupby("family", observed=True)
        for terms, first, second in _term_pairs(labels["profile"].astype(str))
        for label in names
        for held, again in [(first == label, second == label)]
    ]
    columns = ["family", "profile", *PAIR, "n_holders", "kappa"]
    return with_wording(pd.DataFrame(rows, columns=columns))


def _term_pairs(values: pd.Series) -> Iterator[tuple[tuple[str, str], pd.Series, pd.Series]]:
    """For each pair of terms, the values of the children who have one in both."""
    by_term = values.unstack("term")
    for first, second in combinations(sorted(by_term.columns), 2):
        both = by_term[[first, second]].dropna()
        if len(both) >= FISHER_MIN_PAIRS:
            yield (first, second), both[first], both[second]


def _pearson(first: pd.Series, second: pd.Series) -> tuple[float, float, float]:
    r = first.corr(second)
    return r, *fisher(r, len(first))


def _agreement(first: pd.Series, second: pd.Series) -> tuple[float, float]:
    observed = (first == second).mean()
    chance = (first.value_counts(normalize=True) * second.value_counts(normalize=True)).sum()
    return observed, (observed - chance) / (1 - chance) if chance < 1 else np.nan


def stability_verdict(pairs: pd.DataFrame, traits: pd.Index, rules: Evidence) -> GateVerdict:
    """Met when each of a model's speeds was seen twice, and correlates between all its terms."""
    judged = pairs[pairs["n"] >= rules.min_students].sort_values("correlation", kind="stable")
    unseen = ", ".join(traits.difference(judged["trait"].unique()))
    stable = (judged["correlation"] >= rules.min_stability).all()
    if stable and (unseen or judged.empty):
        return no_evidence(
            f"Needs {rules.min_students} children with a speed ({unseen}) in two terms."
        )
    weakest = judged.iloc[0]
    return met_if(
        stable,
        "The weakest correlation of speeds between terms is {correlation:.3f} ({trait}, "
        "{first_term} and {second_term}), against {least:g}.".format(
            **weakest, least=rules.min_stability
        ),
    )


def label_verdict(
    speeds: GateVerdict, labels: pd.DataFrame, names: Sequence[str], rules: Evidence
) -> GateVerdict:
    """Profiles need stable speeds, and each named label to be stable in itself."""
    labels = labels[labels["profile"].isin(names)]
    judged = labels[(labels["n"] >= rules.min_students) & labels["kappa"].notna()]
    shown = judged.loc[judged["n_holders"] >= rules.min_per_outcome, "profile"]
    unseen = ", ".join(label for label in names if label not in set(shown))
    stable = (judged["kappa"] >= rules.min_label_kappa).all()
    if stable and unseen:
        status = NO_EVIDENCE
        evidence = f"A kappa for {unseen} needs {rules.min_per_outcome} holders over two terms."
    else:
        status = MET if stable else NOT_MET
        # Public pages quote this, and the kappa of a label with few holders would count them.
        weakest = judged.sort_values("kappa", kind="stable").iloc[0]
        evidence = (
            "The weakest kappa of a label ({profile} in {family}, {first_term} and {second_term}) "
            "is {side} {least:g}."
        ).format(**weakest, side="at least" if stable else "under", least=rules.min_label_kappa)
    worst = min(speeds.status, status, key=(NOT_MET, NO_EVIDENCE, MET).index)
    return GateVerdict(worst, f"{speeds.evidence} {evidence}")
