"""The trade between children found and children flagged, for M0, A2 and the risk model."""

import numpy as np
import pandas as pd

from rt_platform.achievement.tables import AT_RISK
from rt_platform.analysis.screener import jackknife
from rt_platform.analysis.screener.accuracy import stacked
from rt_platform.analysis.screener.criteria import PACK_B, Outcome, outcomes
from rt_platform.analysis.screener.rates import rates, sensitivities
from rt_platform.base.policy.screening import Screening

M0, A2, RISK_MODEL = SCORES = ("m0", "a2", "risk_model")
PERCENTILES = np.arange(1, 101)


def _percentiles(children: pd.DataFrame) -> pd.DataFrame:
    """One term's mid-rank percentiles on each score that it has. A low one means risk."""
    others = pd.DataFrame({A2: children["theta"], RISK_MODEL: -children["p_risk"]})
    ranked = 100 * (others.rank() - 0.5) / others.count()
    return pd.concat([children["percentile"].rename(M0), ranked], axis=1).dropna(axis=1, how="all")


def cuts_and_proposals(
    children: pd.DataFrame, standard: Screening
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every percentile as a cut, and the lowest that reaches the standard's sensitivity."""
    curves, proposals = [], []
    for term, rows in children.groupby("term"):
        percentiles = _percentiles(rows)
        for score in percentiles:
            for outcome in outcomes(rows[percentiles[score].notna()], standard.min_students):
                own = percentiles.loc[outcome.children.index, score]
                flags = pd.DataFrame(own.to_numpy()[:, None] <= PERCENTILES)
                labels = {"term": term, "score": score}
                curves.append(rates(outcome, flags, own).assign(cut=PERCENTILES, **labels))
                if _can_choose(outcome, standard):
                    proposals.append(_proposal(outcome, flags, own, standard).assign(**labels))
    return stacked(curves), stacked(proposals)


def _can_choose(outcome: Outcome, standard: Screening) -> bool:
    """Plain Pack B understates sensitivity, so a cut chosen on it would flag too many."""
    enough = len(outcome.children) >= standard.min_students and outcome.low.sum(axis=1).min() >= 1
    return bool(enough) and outcome.criterion != PACK_B


def _proposal(
    outcome: Outcome, flags: pd.DataFrame, percentile: pd.Series, standard: Screening
) -> pd.DataFrame:
    """The cut is chosen on everyone. Its accuracy flags each school by the other schools' cut."""
    reaches = sensitivities(outcome, flags.to_numpy(float)) >= standard.min_sensitivity - 1e-9
    chosen = PERCENTILES[reaches.argmax(axis=1)]
    held_out = percentile <= chosen[1:][outcome.groups]
    return rates(outcome, held_out.to_frame(), percentile).assign(cut=chosen[0])


def at_equal_workload(
    children: pd.DataFrame, groups: pd.Series, standard: Screening
) -> pd.DataFrame:
    """Each score when it flags as many of a term's children as the band does, within `groups`."""
    compared = []
    for term, rows in children.groupby("term"):
        percentiles = _percentiles(rows).dropna()
        banded = rows.loc[percentiles.index, "band"].isin(AT_RISK)
        flags = percentiles.apply(_lowest, n=banded.sum()).assign(**{M0: banded.astype(float)})
        for group, members in percentiles.groupby(groups):
            for outcome in outcomes(rows.loc[members.index], standard.min_students):
                table = _side_by_side(outcome, flags.loc[outcome.children.index], members)
                compared.append(table.assign(term=term, group=group))
    return stacked(compared)


def _lowest(values: pd.Series, n: int) -> pd.Series:
    """Flag the n lowest. Those who tie at the cut share the flags that are left."""
    first, last = values.rank(method="min"), values.rank(method="max")
    return ((n - first + 1) / (last - first + 1)).clip(0, 1)


def _side_by_side(outcome: Outcome, flags: pd.DataFrame, percentiles: pd.DataFrame) -> pd.DataFrame:
    table = stacked(
        rates(outcome, flags[[score]], percentiles.loc[flags.index, score]) for score in flags
    )
    found = sensitivities(outcome, flags.to_numpy())
    gains = found - found[:, [flags.columns.get_loc(M0)]]
    margin = jackknife.margin(gains)
    return table.assign(
        score=flags.columns,
        gain=gains[0],
        gain_lower=gains[0] - margin,
        gain_upper=gains[0] + margin,
    )
