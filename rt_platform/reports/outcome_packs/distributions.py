"""How attainment, risk, uncertainty and the timing of PAT are spread."""

import math
from itertools import pairwise

import pandas as pd

from rt_platform.reports import aggregates, marks
from rt_platform.reports.blocks import Blocks, Figure
from rt_platform.reports.charts import Chart
from rt_platform.reports.outcome_packs import packs
from rt_platform.reports.section import Results, Section, in_order

CHILDREN = "Children"
DAYS_IN_A_BAR = 30
MOST_BARS = 8
ATTAINMENT = "Estimated attainment (SDs from the national mean)"
BOX_KEY = (
    "A box holds the middle half of the children, and its line runs from the 10th to the 90th "
    "percentile. Groups of ten or fewer are left out."
)


def attainment_figure(children: pd.DataFrame) -> Figure:
    bins = aggregates.histograms(packs.by_level_and_pack(children), "eta_z")
    return Figure(
        "Estimated attainment",
        "Zero is the national mean for the year level. Children with only a rating share a few "
        f"values, which stand out as peaks. {marks.BIN_KEY}",
        Chart(marks.HISTOGRAM, bins, ATTAINMENT, CHILDREN),
    )


def _risk(children: pd.DataFrame) -> Figure:
    bins = aggregates.histograms(packs.by_level_and_pack(children), "p_below_p25", (0, 1))
    return Figure(
        "The probability of being below P25",
        "The pack is sure of children near either end. For those in the middle, a decision "
        f"depends on the threshold. {marks.BIN_KEY}",
        Chart(marks.HISTOGRAM, bins, "Probability of being below P25", CHILDREN, x_limits=(0, 1)),
    )


def _uncertainty(children: pd.DataFrame) -> Figure:
    rows = packs.by_level_and_pack(children).assign(
        label=children["source"].map(packs.SOURCE_NAMES)
    )
    boxes = aggregates.quantiles(rows, "eta_se")
    if len(boxes):
        boxes = in_order(boxes, label=packs.SOURCE_NAMES.values(), panel=None, series=None)
    return Figure(
        "Uncertainty by kind of evidence",
        f"Lower is more precise. {BOX_KEY}",
        Chart(marks.BOXES, packs.in_pack_order(boxes), "Evidence", "Standard error (PAT points)"),
    )


def timing_figure(children: pd.DataFrame, limit_days: int) -> Figure:
    """Both packs hold the same PAT records, so one stands for both."""
    rows = packs.by_level_and_pack(children[children["pack"] == children["pack"].max()])
    days = rows.dropna(subset="pat_distance_days")
    bars = min(max(1, limit_days // DAYS_IN_A_BAR), MOST_BARS)
    ends = sorted({round(limit_days * (bar + 1) / bars) for bar in range(bars)})
    labels = [f"{start + 1} to {end}" for start, end in pairwise([-1, *ends])]
    labels.append(f"Over {limit_days}")

    def counted(own: pd.DataFrame) -> pd.DataFrame:
        bands = pd.cut(own["pat_distance_days"].astype(float), [-1, *ends, math.inf])
        return pd.DataFrame({"label": labels, **marks.counted(bands.value_counts(sort=False))})

    return Figure(
        "How far PAT sittings are from the end of the year",
        f"A child whose nearest sitting is over {limit_days} days away is inconclusive.",
        Chart(
            marks.BARS,
            aggregates.each(days.assign(series=""), ["panel", "series"], counted),
            CHILDREN,
            "Days away",
        ),
    )


def _compose(results: Results) -> Blocks:
    children = packs.both(results)
    yield attainment_figure(children)
    yield _risk(children)
    yield _uncertainty(children)
    yield timing_figure(children, results.policy.outcomes.inconclusive_days)


SECTION = Section("Attainment, risk and uncertainty", _compose, packs.CHILDREN)
