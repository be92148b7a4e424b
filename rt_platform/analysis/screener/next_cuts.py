"""M0's proposed cut as an entry for next year's policy."""

import json

import numpy as np
import pandas as pd

from rt_platform.analysis.screener.criteria import on_best_criterion
from rt_platform.analysis.screener.cuts import M0


def fixed_cuts(
    children: pd.DataFrame, proposals: pd.DataFrame, scale: pd.DataFrame, items: pd.DataFrame
) -> pd.DataFrame:
    """A raw score on each term's commonest form, from which the bands carry it to the others.

    `scale` and `items` are live_bands.scale and score_m0.items, which an older term may lack.
    """
    if proposals.empty:
        return proposals
    rows = []
    for proposal in on_best_criterion(proposals[proposals["score"] == M0], ["term"]).itertuples():
        term = children[children["term"] == proposal.term]
        form = term["form"].mode()[0]
        sat = term[term["form"] == form]
        scores = pd.concat([sat, scale[(scale["term"] == proposal.term) & (scale["form"] == form)]])
        moderate = scores.loc[scores["percentile"] <= proposal.cut, "raw_score"].max()
        if pd.isna(moderate):
            continue
        # The proposal is about who is at risk, so the line of high risk stays where it is.
        high = np.clip(sat["high_risk_max"].max(), 0, moderate)
        limits = {"high_risk_max": float(high), "moderate_risk_max": float(moderate)}
        entry = _entry(sat.iloc[0], limits, items[items["term"] == proposal.term])
        rows.append({**proposal._asdict(), **limits, "form": form, "policy_entry": entry})
    return pd.DataFrame(rows)


def _entry(sitting: pd.Series, limits: dict[str, float], items: pd.DataFrame) -> str:
    term, versions = sitting["term"], sitting["form"].split(" + ")
    listed = items[items["version"].isin(versions)].groupby("probe")["item_id"].agg(list)
    values = {
        "year_level": sitting["year_level"],
        "term": f"{int(term[:4]) + 1}{term[4:]}",
        **limits,
        "probes": list(listed.index) or versions,
        **{f"items.{_toml(probe)}": ids for probe, ids in listed.items()},
    }
    return "\n".join(["[[bands.fixed_cuts]]", *(f"{k} = {_toml(v)}" for k, v in values.items())])


def _toml(value: object) -> str:
    """JSON's text, numbers and lists are also TOML's, and it keeps a list on one line."""
    return json.dumps(value, ensure_ascii=False)
