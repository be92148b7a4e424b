"""The trade between children found and children flagged, for M0, A2 and the risk model.

Teaching follows the band, and makes its own cut and score look worse than any other. So all of
this is on PAT less the clear effect of teaching.
"""

from typing import Any

import numpy as np
import pandas as pd

from rt_platform.achievement.tables import AT_RISK
from rt_platform.analysis.screener import jackknife, teaching
from rt_platform.analysis.screener.accuracy import stacked
from rt_platform.analysis.screener.criteria import (
    ON_PAT,
    PAT_ADJUSTED,
    Outcome,
    outcome_of,
    outcomes,
    percentiles_of,
)
from rt_platform.analysis.screener.rates import (
    PERCENTILES,
    at_every_cut,
    aucs,
    rates,
    sensitivities,
    under_every_cut,
)
from rt_platform.base.policy.screening import Screening

M0, A2, RISK_MODEL = SCORES = ("m0", "a2", "risk_model")


def _untaught(children: pd.DataFrame) -> pd.DataFrame:
    return children.assign(pat=teaching.untaught(children, teaching.jumps(children)))


def _percentiles(children: pd.DataFrame) -> pd.DataFrame:
    """One term's mid-rank percentiles on each score that it has. A low one means risk."""
    others = {A2: children["theta"], RISK_MODEL: -children["p_risk"]}
    ranked = {name: percentiles_of(score, children["term"]) for name, score in others.items()}
    return pd.DataFrame({M0: children["percentile"], **ranked}).dropna(axis=1, how="all")


def cuts_and_proposals(
    children: pd.DataFrame, standard: Screening
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every percentile as a cut, and the lowest that reaches the standard's sensitivity on PAT."""
    curves, proposals = [], []
    for term, rows in _untaught(children).groupby("term"):
        percentiles = _percentiles(rows)
        for score in percentiles:
            for outcome in outcomes(rows[percentiles[score].notna()], standard.min_students):
                own = percentiles.loc[outcome.children.index, score]
                labels = {"term": term, "score": score}
                curves.append(at_every_cut(outcome, own).assign(**labels))
                if _can_choose(outcome, standard):
                    proposals.append(_proposal(outcome, own, standard).assign(**labels))
    return stacked(curves), stacked(proposals)


def _can_choose(outcome: Outcome, standard: Screening) -> bool:
    enough = len(outcome.children) >= standard.min_students and outcome.low.sum(axis=1).min() >= 1
    return bool(enough) and outcome.criterion in ON_PAT


def _proposal(outcome: Outcome, percentile: pd.Series, standard: Screening) -> pd.DataFrame:
    """The cut is chosen on everyone. Its accuracy flags each school by the other schools' cut."""
    found = sensitivities(outcome, under_every_cut(percentile).to_numpy(float))
    chosen = PERCENTILES[(found >= standard.min_sensitivity - 1e-9).argmax(axis=1)]
    held_out = percentile <= chosen[1:][outcome.groups]
    return rates(outcome, held_out.to_frame(), percentile).assign(cut=chosen[0])


def at_equal_workload(
    children: pd.DataFrame, groups: pd.Series, standard: Screening
) -> pd.DataFrame:
    """Each score when it flags as many of a term's children as the band does, within `groups`."""
    compared = []
    for term, rows in _untaught(children).groupby("term"):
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
    gains = _gain(found - found[:, [flags.columns.get_loc(M0)]])
    return table.assign(score=flags.columns, **(gains if outcome.criterion in ON_PAT else {}))


def _gain(gains: np.ndarray) -> dict[str, np.ndarray]:
    margin = jackknife.margin(gains)
    return {"gain": gains[0], "gain_lower": gains[0] - margin, "gain_upper": gains[0] + margin}


def auc_gain(children: pd.DataFrame, min_students: int) -> dict[str, Any]:
    """The risk model's AUC less M0's on adjusted PAT: paired, and the mean over the terms.

    A school is left out of every term at once. It is empty if no term has enough children.
    """
    known = _untaught(children).dropna(subset=["pat", "p_risk"])
    known = known[known.groupby("term")["pat"].transform("size") >= min_students]
    if known.empty:
        return {}
    schools = known.sort_values("term").groupby("student_id")["school_id"].first()
    unit = jackknife.unit_of(schools)
    group = pd.Series(jackknife.groups_of(schools, unit), schools.index)
    groups = known["student_id"].map(group).to_numpy()
    samples, each = jackknife.samples_of(groups), []
    for own in known.groupby("term").indices.values():
        rows, chosen = known.iloc[own], samples[:, own]
        chosen[~chosen.any(axis=1)] = 1  # a term that only the school left out has sat
        outcome = outcome_of(rows, PAT_ADJUSTED, unit, groups[own], chosen)
        each.append([aucs(outcome, rows["percentile"]), aucs(outcome, -rows["p_risk"])])
    m0, risk = np.mean(each, axis=0)
    figures = {"auc_m0": m0[0], "auc_risk": risk[0], **_gain(risk - m0)}
    return {"n": len(schools), "resampled": unit} | {k: float(v) for k, v in figures.items()}
