"""The shapes of Pack A's posteriors, each averaged over ten children or more."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rt_platform.outcomes.tables.columns import RISK_BANDS
from rt_platform.reports import aggregates, marks, names
from rt_platform.reports.blocks import Blocks, Figure
from rt_platform.reports.charts import Chart
from rt_platform.reports.outcome_packs.packs import SOURCE_NAMES
from rt_platform.reports.section import Results, Section, in_order, tolerant

MOST_CURVES = 8
POINTS = 61


def averaged(points: pd.DataFrame) -> pd.DataFrame:
    """Neighbours' curves, slid to one mean before averaging so that they keep their width."""
    curves = dict(list(points.groupby("curve")))
    about = pd.DataFrame(
        [
            (curve, own["n"].iloc[0], np.average(own["eta"], weights=own["density"]))
            for curve, own in curves.items()
        ],
        columns=["curve", "n", "mean"],
    ).sort_values("mean", kind="stable")
    pieces = []
    for number, group in about.groupby(aggregates.in_groups(about["n"], MOST_CURVES)):
        centred = [
            (curves[row.curve]["eta"] - row.mean, curves[row.curve]) for row in group.itertuples()
        ]
        reach = 0.6 * max(offsets.abs().max() for offsets, _ in centred)
        grid = np.linspace(-reach, reach, POINTS)
        shapes = [np.interp(grid, offsets, own["density"], 0, 0) for offsets, own in centred]
        centre = np.average(group["mean"], weights=group["n"])
        shape = np.average(shapes, axis=0, weights=group["n"])
        curve = pd.DataFrame({"curve": number, "x": centre + grid, "value": shape})
        pieces.append(curve[shape > shape.max() / 500])
    return pd.concat(pieces) if pieces else pd.DataFrame()


def _chart(densities: pd.DataFrame, column: str, labels: Mapping[str, str]) -> Chart:
    points = densities.assign(
        panel=densities["year_level"].map(names.level), series=densities[column].map(labels)
    )
    curves = in_order(
        aggregates.each(points, ["panel", "series"], averaged), panel=None, series=labels.values()
    )
    return Chart(marks.CURVES, curves, "Attainment (PAT points)", "Posterior density")


def _compose(results: Results) -> Blocks:
    yield (
        "A posterior is the model's whole belief about where a child's attainment lies. No curve "
        "here is one child's: each is the average shape for ten or more with like estimates."
    )
    densities = results["outcome_pack_a.densities"]
    yield Figure(
        "Pack A's posteriors, by kind of evidence",
        "A lower, wider curve is a less certain estimate.",
        _chart(densities, "source", SOURCE_NAMES),
    )
    yield Figure(
        "Pack A's posteriors, by risk band",
        "Where curves of two bands overlap, a child could belong to either.",
        _chart(densities, "risk_band", {band: f"{band} risk" for band in RISK_BANDS}),
    )


SECTION = Section("Shapes of the posteriors", _compose, (tolerant("outcome_pack_a.densities"),))
