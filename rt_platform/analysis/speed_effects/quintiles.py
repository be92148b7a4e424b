"""Who is banded at risk, and whose not-reached score moves, by how fast they work."""

from itertools import combinations

import numpy as np
import pandas as pd

from rt_platform.achievement.not_reached.tables import METHODS
from rt_platform.achievement.tables import BANDS, HIGH_RISK, LOW_RISK
from rt_platform.analysis.profiles.counts import quintile
from rt_platform.base.schema.columns import PERSON


def speed_quintiles(speeds: pd.DataFrame) -> pd.DataFrame:
    """Within term, since children speed up over a year."""
    timed = speeds[speeds["n_rows"] > 0]
    return timed[PERSON].assign(speed_quintile=quintile(timed["mean"], [timed["term"]]))


def bands_under_a2(live_bands: pd.DataFrame, a2: pd.DataFrame) -> pd.DataFrame:
    """Each term's live bands, keeping their sizes, refilled in the order of A2's θ."""
    measured = a2.loc[a2["n_rows"] > 0, [*PERSON, "mean"]]
    children = live_bands.dropna(subset="band").merge(measured, on=PERSON)
    term = children["term"]
    rank = children["mean"].groupby(term).rank()  # children with equal θ share a mid-rank
    n_high = (children["band"] == HIGH_RISK).groupby(term).transform("sum")
    n_at_risk = (children["band"] != LOW_RISK).groupby(term).transform("sum")
    return children.assign(band=np.select([rank <= n_high, rank <= n_at_risk], BANDS[:2], LOW_RISK))


def band_counts(banded: pd.DataFrame, speeds: pd.DataFrame, accuracy: float) -> pd.DataFrame:
    """A row for every speed quintile and band, even where nobody falls in it."""
    children = banded.dropna(subset="band").merge(speed_quintiles(speeds), on=PERSON)
    cells = pd.MultiIndex.from_product([range(1, 6), BANDS], names=["speed_quintile", "band"])
    counts = (
        children.assign(n=1, n_accurate=children["reached_accuracy"] >= accuracy)
        .groupby(cells.names)[["n", "n_accurate"]]
        .sum()
        .reindex(cells, fill_value=0)
    )
    n_total = counts.groupby("speed_quintile")["n"].transform("sum")
    return counts.assign(n_total=n_total, share=counts["n"] / n_total).reset_index()


def method_shifts(scores: pd.DataFrame, speeds: pd.DataFrame) -> pd.DataFrame:
    """For each pair of methods, how many children of each speed change score quintile."""
    wide = scores.pivot(index=[*PERSON, "probe"], columns="method", values="theta")
    wide = wide.set_axis(list(wide.columns), axis="columns").reset_index()
    for method in METHODS:
        wide[f"{method}_quintile"] = quintile(wide[method], [wide["term"], wide["probe"]])
    children = wide.merge(speed_quintiles(speeds), on=PERSON)
    shifts = []
    for first, second in combinations(METHODS, 2):
        move = children[f"{second}_quintile"] - children[f"{first}_quintile"]
        moved = children.assign(down=move < 0, up=move > 0, by=children[second] - children[first])
        counts = moved.groupby(["probe", "speed_quintile"], observed=True, as_index=False).agg(
            n=("by", "size"), n_down=("down", "sum"), n_up=("up", "sum"), mean_shift=("by", "mean")
        )
        shifts.append(counts.assign(from_method=first, to_method=second))
    table = pd.concat(shifts, ignore_index=True)
    n_changed = table["n_down"] + table["n_up"]
    return table.assign(n_changed=n_changed, share_changed=n_changed / table["n"])
