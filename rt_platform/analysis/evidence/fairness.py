"""Fairness: how often each school's and subgroup's children are flagged and adversely labelled."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rt_platform.analysis.evidence.children import by_person
from rt_platform.analysis.evidence.tables import FAIRNESS, PROFILE_RATES
from rt_platform.analysis.evidence.verdict import Verdict, met_if, no_evidence
from rt_platform.analysis.profiles.counts import profile_counts, quintile
from rt_platform.analysis.profiles.wording import ADVERSE
from rt_platform.base.policy.profiles import Evidence
from rt_platform.base.schema.columns import PERSON

JEFFREYS = 0.5  # the prior's worth in labels; it keeps the interval defined at a count of zero


def profile_rates(profiles: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    """The share of each group's labels that each profile takes."""
    labels = by_person(profiles)[["profile"]]
    rates = [
        profile_counts(labels.assign(group=group.array), ["group"]).assign(grouping=grouping)
        for grouping, group in groups.reindex(labels.index).items()
    ]
    return pd.concat(rates).reindex(columns=list(PROFILE_RATES.column_names))


def fairness(
    profiles: pd.DataFrame, a2: pd.Series, groups: pd.DataFrame, rules: Evidence
) -> pd.DataFrame:
    """Each group against the rest, in adverse labels among children of like A2."""
    children = _administrations(profiles, a2)
    comparisons = [
        _compare(children.assign(group=group).dropna(subset="group").reset_index(), rules).assign(
            grouping=grouping
        )
        for grouping, group in groups.reindex(children.index).items()
    ]
    return pd.concat(comparisons).reindex(columns=list(FAIRNESS.column_names))


def _administrations(profiles: pd.DataFrame, a2: pd.Series) -> pd.DataFrame:
    """Whether each has an adverse label in any family, and its stratum: term and A2 quintile."""
    children = (
        by_person(profiles.assign(adverse=profiles["profile"].isin(ADVERSE)))
        .groupby(level=PERSON)
        .agg(adverse=("adverse", "any"), n_rows=("n_rows", "sum"), n_rapid=("n_rapid", "sum"))
    )
    term = a2.index.to_frame()["term"]
    stratum = a2.groupby([term, quintile(a2, [term])]).ngroup()
    return children.assign(stratum=stratum.reindex(children.index))


def _compare(children: pd.DataFrame, rules: Evidence) -> pd.DataFrame:
    totals = children.groupby("group").agg(
        n_students=("student_id", "nunique"),
        n=("adverse", "size"),
        n_adverse=("adverse", "sum"),
        n_rows=("n_rows", "sum"),
        n_rapid=("n_rapid", "sum"),
    )
    totals = totals.join(adverse_ratios(children.dropna(subset="stratum"), rules.interval))
    return totals.assign(
        rapid_rate=totals["n_rapid"] / totals["n_rows"],
        adverse_rate=totals["n_adverse"] / totals["n"],
        credibly_over=totals["lower"] > rules.max_adverse_ratio,
    ).reset_index()


def adverse_ratios(children: pd.DataFrame, coverage: float) -> pd.DataFrame:
    """The Mantel-Haenszel ratio of each group's adverse rate to the rest's, over the strata.

    Numerator and denominator are weighted counts. Each gets a gamma posterior, so their ratio
    has a scaled F posterior. A group that shares no stratum with the rest has no row.
    """
    from scipy.special import fdtri

    cells = children.groupby(["group", "stratum"])["adverse"]
    n, adverse = (cell.unstack(fill_value=0) for cell in (cells.size(), cells.sum()))
    n_rest, adverse_rest = n.sum() - n, adverse.sum() - adverse
    exposure = (n * n_rest / n.sum()).sum(axis="columns")
    repeats = _repeats(children)
    own, own_shape, own_mean = _weighted_count(adverse, n, n_rest / n.sum(), repeats)
    rest, rest_shape, rest_mean = _weighted_count(adverse_rest, n_rest, n / n.sum(), repeats)
    lower, upper = (
        own_mean / rest_mean * fdtri(2 * own_shape, 2 * rest_shape, tail)
        for tail in ((1 - coverage) / 2, (1 + coverage) / 2)
    )
    ratios = pd.DataFrame({"ratio": own / rest.where(rest > 0), "lower": lower, "upper": upper})
    return ratios[exposure > 0].astype(float)


def _repeats(children: pd.DataFrame) -> float:
    """The design effect: a child labelled in three terms is not three independent children."""
    labels = children.loc[children["adverse"], "student_id"].value_counts()
    return (labels**2).sum() / labels.sum() if len(labels) else 1.0


def _weighted_count(
    adverse: pd.DataFrame, n: pd.DataFrame, weight: pd.DataFrame, repeats: float
) -> tuple[pd.Series, pd.Series, pd.Series]:
    """Each group's weighted count of labels, with the shape and mean of its gamma posterior."""

    def total(counts: pd.DataFrame, power: int) -> pd.Series:
        return (counts * weight**power).sum(axis="columns")

    count = total(adverse, 1)
    # Variance over mean; with no labels, as it would be were they spread over all the children.
    scale = repeats * (total(adverse, 2) / count).where(count > 0, total(n, 2) / total(n, 1))
    shape = count / scale + JEFFREYS
    return count, shape, shape * scale


def fairness_verdict(table: pd.DataFrame, subgroups: Sequence[str], rules: Evidence) -> Verdict:
    """Met when every subgroup column could be judged, and no group is credibly over the limit."""
    if not subgroups:
        return no_evidence("The policy names no responses.subgroups.")
    compared = table[table["grouping"].isin(subgroups)].dropna(subset="lower")
    limit = f"credibly over {rules.max_adverse_ratio:g} times the rest's, given A2 quintile"
    over = compared.loc[compared["credibly_over"].astype(bool), "grouping"].unique()
    if len(over):
        return met_if(False, f"By {', '.join(over)}, a group's adverse-label rate is {limit}.")
    rest = compared.groupby("grouping")["n_students"].transform("sum") - compared["n_students"]
    judged = compared[np.minimum(compared["n_students"], rest) >= rules.min_students]
    if unjudged := sorted(set(subgroups) - set(judged["grouping"])):
        return no_evidence(
            f"By {', '.join(unjudged)}, no group can be compared with the rest: that needs "
            f"profiles, A2 and {rules.min_students} children on each side."
        )
    return met_if(
        True,
        f"By {', '.join(subgroups)}, no group's rate of adverse profiles is {limit}. "
        f"Ratios up to {judged['upper'].max():.2f} are not ruled out.",
    )
