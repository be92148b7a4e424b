"""Whether the models agree on speed, and whether that speed behaves like one."""

from collections.abc import Iterator

import pandas as pd

from rt_platform.analysis.criticism.correlations import correlation_table
from rt_platform.base.schema.columns import PERSON
from rt_platform.models import MODELS, POOLED, THETA


def speed_comparisons(
    estimates: pd.DataFrame, fixed_effects: pd.DataFrame, rows: pd.DataFrame
) -> pd.DataFrame:
    """`estimates` are the models' persons, `fixed_effects` T1 FE's, and `rows` the rapid flags."""
    speeds = estimates[(estimates["trait"] != THETA) & (estimates["n_rows"] > 0)]
    unshrunk = _as_measure(fixed_effects.assign(model="t1_fe"))
    pairs = [
        ("fixed_effects", speeds[speeds["model"] == "t1b"], unshrunk),
        ("behaviour", speeds, behaviour(rows)),
        *_between_speeds(speeds),
    ]
    tables = [correlation_table(own, other).assign(comparison=name) for name, own, other in pairs]
    return pd.concat(tables, ignore_index=True)


def behaviour(rows: pd.DataFrame) -> pd.DataFrame:
    """Median time, rapid rates and accuracy: over all rows for `pooled`, and for each family."""
    summaries = [
        scope.groupby([*PERSON, "family"], observed=True)
        .agg(
            median_rt=("rt_sec", "median"),
            rapid_j2a_rate=("rapid_j2a", "mean"),
            rapid_j2b_rate=("rapid_j2b", "mean"),
            accuracy=("score", "mean"),
        )
        .reset_index()
        for scope in (rows, rows.assign(family=POOLED))
    ]
    wide = pd.concat(summaries).rename(columns={"family": "trait"})
    return wide.melt([*PERSON, "trait"], var_name="against")


def _between_speeds(speeds: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    """Each family against the families after it, and against the matching pooled model."""
    for model in (model for model in MODELS.values() if model.by_family):
        own = speeds[speeds["model"] == model.name]
        pooled = [m.name for m in MODELS.values() if m.joint == model.joint and not m.by_family]
        yield "family_vs_pooled", own, _as_measure(speeds[speeds["model"].isin(pooled)])
        for family, one in own.groupby("trait"):
            yield "family_vs_family", one, _as_measure(own[own["trait"] > family])


def _as_measure(speeds: pd.DataFrame) -> pd.DataFrame:
    named = speeds.assign(against=speeds["model"] + ":" + speeds["trait"], value=speeds["mean"])
    return named.filter([*PERSON, "against", "value", "fit_status"])
