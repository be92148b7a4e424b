"""How attainment, risk, uncertainty and the timing of PAT are spread."""

import pandas as pd

from rt_platform.reports import crowds, marks
from rt_platform.reports.blocks import Blocks, Figure
from rt_platform.reports.charts import Chart
from rt_platform.reports.outcome_packs import packs
from rt_platform.reports.section import Results, Section, in_order

SHARE = "Children in each bin (%)"
ATTAINMENT = "Estimated attainment (SDs from the national mean)"
BOX_KEY = (
    "A box holds the middle half of the children, and its line runs from the 10th to the 90th "
    "percentile. Groups of under ten are left out."
)


def attainment_figure(children: pd.DataFrame) -> Figure:
    bins = crowds.histograms(packs.by_level_and_pack(children), "eta_z")
    return Figure(
        "Estimated attainment",
        "Zero is the national mean for the year level. Children with only a rating share a few "
        "values, which stand out as peaks. Here and below, thin bins are joined.",
        Chart(marks.HISTOGRAM, bins, ATTAINMENT, SHARE),
    )


def _risk(children: pd.DataFrame) -> Figure:
    bins = crowds.histograms(packs.by_level_and_pack(children), "p_below_p25", (0, 1))
    return Figure(
        "The probability of being below P25",
        "The pack is sure of children near either end. For those in the middle, a decision "
        "depends on the threshold.",
        Chart(marks.HISTOGRAM, bins, "Probability of being below P25", SHARE, x_limits=(0, 1)),
    )


def _uncertainty(children: pd.DataFrame) -> Figure:
    rows = packs.by_level_and_pack(children).assign(
        label=children["source"].map(packs.SOURCE_NAMES)
    )
    boxes = crowds.quantiles(rows, "eta_se")
    if len(boxes):
        boxes = in_order(boxes, label=packs.SOURCE_NAMES.values(), panel=None, series=None)
    return Figure(
        "Uncertainty by kind of evidence",
        f"Lower is more precise. {BOX_KEY}",
        Chart(marks.BOXES, boxes, "Evidence", "Standard error (PAT points)"),
    )


def _timing(children: pd.DataFrame, limit_days: int) -> Figure:
    """Both packs hold the same PAT records, so one stands for both."""
    rows = packs.by_level_and_pack(children[children["pack"] == children["pack"].max()])
    rows = rows.assign(series="")
    days = rows["pat_distance_days"].dropna()
    longest = max(days.astype(float).quantile(0.98) if len(days) else 0, limit_days)
    bins = crowds.histograms(rows, "pat_distance_days", (0, 30 * (longest // 30 + 1)))
    guides = {panel: [limit_days] for panel in rows["panel"].unique()}
    return Figure(
        "How far PAT sittings are from the end of the year",
        "A child whose nearest sitting lies beyond the dashed line is inconclusive.",
        Chart(marks.HISTOGRAM, bins, "Days from the reference date", SHARE, guides=guides),
    )


def _compose(results: Results) -> Blocks:
    children = packs.both(results)
    yield attainment_figure(children)
    yield _risk(children)
    yield _uncertainty(children)
    yield _timing(children, results.policy.outcomes.inconclusive_days)


SECTION = Section("Attainment, risk and uncertainty", _compose, packs.CHILDREN)
