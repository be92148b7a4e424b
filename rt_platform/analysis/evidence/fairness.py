"""Fairness: how often each school's and subgroup's children are banded at risk or labelled."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from rt_platform.achievement.tables import AT_RISK
from rt_platform.analysis.evidence.children import by_person
from rt_platform.analysis.evidence.tables import BAND_FAIRNESS, FAIRNESS, PROFILE_RATES
from rt_platform.analysis.evidence.verdict import (
    MET,
    NO_EVIDENCE,
    NOT_MET,
    GateVerdict,
    no_evidence,
)
from rt_platform.analysis.profiles.counts import profile_counts, quintile
from rt_platform.analysis.profiles.wording import ADVERSE
from rt_platform.base.policy.profiles import Evidence
from rt_platform.base.schema.columns import PERSON

JEFFREYS = 0.5  # the prior's worth in labels; it keeps the interval defined at a count of zero
GROUPS_NAMED = 8


def profile_rates(profiles: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    """The share of each group's labels that each profile takes."""
    labels = by_person(profiles)[["profile"]]
    rates = [
        profile_counts(labels.assign(group=group.array), ["group"]).assign(grouping=grouping)
        for grouping, group in groups.reindex(labels.index).items()
    ]
    return pd.concat(rates).reindex(columns=list(PROFILE_RATES.column_names))


def fairness(
    profiles: pd.DataFrame,
    a2: pd.Series,
    groups: pd.DataFrame,
    rules: Evidence,
    adverse: Iterable[str] = ADVERSE,
) -> pd.DataFrame:
    """Each group against the rest, in having an adverse profile in any family."""
    children = (
        by_person(profiles.assign(adverse=profiles["profile"].isin(adverse)))
        .groupby(level=PERSON)
        .agg(adverse=("adverse", "any"), n_rows=("n_rows", "sum"), n_rapid=("n_rapid", "sum"))
    )
    table = _each_group(children, a2, groups, rules)
    return table.assign(
        n_adverse=table["adverse"],
        adverse_rate=table["adverse"] / table["n"],
        rapid_rate=table["n_rapid"] / table["n_rows"],
    ).reindex(columns=list(FAIRNESS.column_names))


def band_fairness(
    bands: pd.DataFrame, a2: pd.Series, groups: pd.DataFrame, rules: Evidence
) -> pd.DataFrame:
    """Each group against the rest, in being banded at risk."""
    band = by_person(bands)["band"].dropna()
    table = _each_group(band.isin(AT_RISK).to_frame("adverse"), a2, groups, rules)
    return table.assign(
        n_at_risk=table["adverse"], at_risk_rate=table["adverse"] / table["n"]
    ).reindex(columns=list(BAND_FAIRNESS.column_names))


def _each_group(
    children: pd.DataFrame, a2: pd.Series, groups: pd.DataFrame, rules: Evidence
) -> pd.DataFrame:
    """Every group's sums of the columns of `children`, and its ratio within term and quintile."""
    term = a2.index.to_frame()["term"]
    stratum = a2.groupby([term, quintile(a2, [term])]).ngroup().reindex(children.index)
    comparisons = []
    for grouping, group in groups.reindex(children.index).items():
        rows = children.assign(group=group, stratum=stratum).dropna(subset="group").reset_index()
        members = rows.groupby("group")
        totals = (
            members[list(children)]
            .sum()
            .assign(grouping=grouping, n=members.size(), n_students=members["student_id"].nunique())
        )
        ratios = adverse_ratios(rows.dropna(subset="stratum"), rules.interval)
        comparisons.append(_judged(totals.join(ratios), rules).reset_index())
    return pd.concat(comparisons)


def _judged(groups: pd.DataFrame, rules: Evidence) -> pd.DataFrame:
    size = groups["n_students"]
    enough = np.minimum(size, size.sum() - size) >= rules.min_students
    over = groups["lower"] > rules.max_adverse_ratio
    within = enough & (groups["upper"] <= rules.max_adverse_ratio)
    return groups.assign(
        credibly_over=over, status=np.select([over, within], [NOT_MET, MET], NO_EVIDENCE)
    )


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
    # A common label varies less than a Poisson count, and one repeated over terms varies more.
    dispersion = (1 - adverse.sum() / (n.sum() + 1)) * _design_effect(children)
    own, own_shape, own_mean = _weighted_count(adverse, n, n_rest / n.sum(), dispersion)
    rest, rest_shape, rest_mean = _weighted_count(adverse_rest, n_rest, n / n.sum(), dispersion)
    lower, upper = (
        own_mean / rest_mean * fdtri(2 * own_shape, 2 * rest_shape, tail)
        for tail in ((1 - coverage) / 2, (1 + coverage) / 2)
    )
    ratios = pd.DataFrame({"ratio": own / rest.where(rest > 0), "lower": lower, "upper": upper})
    return ratios[exposure > 0].astype(float)


def _design_effect(children: pd.DataFrame) -> float:
    """A child labelled in three terms is not three independent children."""
    adverse = children["adverse"].astype(float)
    surprise = adverse - adverse.groupby(children["stratum"]).transform("mean")
    apart = (surprise**2).sum()
    together = (surprise.groupby(children["student_id"]).sum() ** 2).sum()
    return max(together / apart, 1.0) if apart else 1.0


def _weighted_count(
    adverse: pd.DataFrame, n: pd.DataFrame, weight: pd.DataFrame, dispersion: pd.Series
) -> tuple[pd.Series, pd.Series, pd.Series]:
    """Each group's weighted count of labels, with the shape and mean of its gamma posterior."""

    def variance_over_mean(counts: pd.DataFrame) -> pd.Series:
        weighted = counts * weight
        return (weighted * weight * dispersion).sum(axis="columns") / weighted.sum(axis="columns")

    count = (adverse * weight).sum(axis="columns")
    # With no labels, as it would be were they spread over all the children.
    scale = variance_over_mean(adverse).where(count > 0, variance_over_mean(n))
    shape = count / scale + JEFFREYS
    return count, shape, shape * scale


def fairness_verdict(
    table: pd.DataFrame, subgroups: Sequence[str], rules: Evidence, rate: str
) -> GateVerdict:
    """Not met if any subgroup is shown to be over the limit; met if all are shown to be within."""
    if not subgroups:
        return no_evidence("The policy names no responses.subgroups.")
    groups = table[table["grouping"].isin(subgroups)]
    limit = f"{rules.max_adverse_ratio:g} times the rest's, given A2 quintile"
    if len(over := groups[groups["status"] == NOT_MET]):
        return GateVerdict(NOT_MET, f"The {rate} is credibly over {limit}, for {_named(over)}.")
    if absent := sorted(set(subgroups) - set(groups.dropna(subset="lower")["grouping"])):
        return no_evidence(
            f"By {', '.join(absent)}, no group can be compared with the rest: that needs labels, "
            "A2 and two groups."
        )
    if len(unjudged := groups[groups["status"] == NO_EVIDENCE]):
        return no_evidence(
            f"Too few children to tell whether the {rate} is within {limit}, for "
            f"{_named(unjudged)}."
        )
    return GateVerdict(
        MET,
        f"By {', '.join(subgroups)}, every group's {rate} is within {limit}. "
        f"Ratios over {groups['upper'].max():.2f} are ruled out.",
    )


def _named(groups: pd.DataFrame) -> str:
    names = [f'{row.grouping} "{row.group}"' for row in groups.itertuples()]
    more = f" and {len(names) - GROUPS_NAMED} more" if len(names) > GROUPS_NAMED else ""
    return ", ".join(names[:GROUPS_NAMED]) + more
