"""Speed against achievement and completion, and each joint model's θ against A2."""

from collections.abc import Collection

import pandas as pd

from rt_platform.achievement.bands import normal_scores
from rt_platform.analysis.criticism.correlations import correlation_table
from rt_platform.base.schema.columns import PERSON
from rt_platform.models import POOLED, THETA


def achievement_comparisons(
    estimates: pd.DataFrame, bands: pd.DataFrame, a2: pd.DataFrame, completion: pd.DataFrame
) -> pd.DataFrame:
    """`estimates` stacks the models' persons; `completion` is from `completion_rates`."""
    is_theta = estimates["trait"] == THETA
    speeds, thetas = estimates[~is_theta], estimates[is_theta]
    a2_theta = a2.loc[a2["n_rows"] > 0, [*PERSON, "fit_status"]].assign(
        against="a2", value=a2["mean"]
    )
    m0 = bands[PERSON].assign(against="m0", value=normal_scores(bands))
    compared = [
        ("speed_vs_achievement", speeds, m0.dropna(subset="value")),
        ("speed_vs_achievement", speeds, a2_theta),
        ("speed_vs_completion", speeds, completion),
        ("theta_vs_a2", thetas, a2_theta),
    ]
    return pd.concat(
        correlation_table(traits, measures).assign(comparison=name)
        for name, traits, measures in compared
    )


def completion_rates(reach: pd.DataFrame, timed_probes: Collection[str]) -> pd.DataFrame:
    """Valid and trailing rates over each family's timed probes, and over them all as `pooled`."""
    timed = reach[reach["probe"].isin(timed_probes)]
    by_trait = pd.concat([timed.assign(trait=timed["family"]), timed.assign(trait=POOLED)])
    rates = []
    for rate, counted in (("valid_rate", "n_scorable"), ("trailing_rate", "n_not_reached")):
        totals = by_trait.dropna(subset=rate).groupby([*PERSON, "trait"])[[counted, "items"]].sum()
        value = (totals[counted] / totals["items"]).astype(float)
        rates.append(value.reset_index(name="value").assign(against=rate))
    return pd.concat(rates, ignore_index=True)
