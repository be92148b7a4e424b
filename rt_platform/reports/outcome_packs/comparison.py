"""Pack A against Pack B, on the children who are in both."""

import pandas as pd

from rt_platform.reports import aggregates, cells, marks, names, rounding
from rt_platform.reports.blocks import Blocks, Figure, Finding, Table
from rt_platform.reports.charts import Chart
from rt_platform.reports.outcome_packs import packs
from rt_platform.reports.outcome_packs.distributions import CHILDREN
from rt_platform.reports.section import Results, Section, tolerant

ESTIMATES = {"eta_hat": "Attainment (PAT points)", "p_below_p25": "Probability below P25"}
CHANGES = {"same": "The same in both", "other": "Different"}
DOT_KEY = (
    "Each dot is the mean of ten or more like children, and its line is one SD of their scatter."
)
# From this correlation, the packs put the children in all but the same order.
ALIKE = 0.98


def _by_level(children: pd.DataFrame) -> pd.DataFrame:
    return children.assign(panel=children["year_level"].map(names.level), series="")


def scatter_figure(children: pd.DataFrame, estimate: str = "eta_hat") -> Figure:
    dots = aggregates.dots(_by_level(children), f"{estimate}_a", f"{estimate}_b", f"{estimate}_a")
    name = ESTIMATES[estimate]
    return Figure(
        f"{name} in the two packs",
        f"Dots on the dashed line have the same estimate in both. {DOT_KEY}",
        Chart(
            marks.POINTS,
            dots,
            f"Pack A: {names.inline(name)}",
            f"Pack B: {names.inline(name)}",
            diagonal=True,
        ),
    )


def _differences(children: pd.DataFrame) -> Figure:
    rows = _by_level(children).assign(difference=children["eta_hat_a"] - children["eta_hat_b"])
    return Figure(
        "The difference in attainment between the packs",
        "A narrow spread about the dashed zero means that the choice of pack matters little. "
        + marks.BIN_KEY,
        Chart(
            marks.HISTOGRAM,
            aggregates.histograms(rows, "difference"),
            "Pack A less Pack B (PAT points)",
            CHILDREN,
            guides={panel: [0] for panel in rows["panel"].unique()},
        ),
    )


def _compose(results: Results) -> Blocks:
    yield (
        "The packs are fitted separately, and every child in Pack A is also in Pack B. Comparing "
        "their estimates shows how much the extra schools pull on the model."
    )
    agreement = results["pack_comparison"]
    agreement = agreement[rounding.is_enough(agreement["n_overlap"])]
    if agreement.empty:
        return
    yield Table(
        "Agreement on the children in both packs.",
        ["Estimate"],
        ["Children", "Pearson", "Spearman", "Mean absolute difference", "Mean of A less B"],
        [
            [
                *(ESTIMATES[row.estimate], cells.count(row.n_overlap)),
                *(cells.number(r, 4) for r in (row.pearson, row.spearman)),
                *(cells.number(gap, 3) for gap in (row.mae, row.mean_difference)),
            ]
            for row in agreement.itertuples()
        ],
        export="pack_comparison",
    )
    flips = results["pack_comparison.flips"].groupby("flipped")["n"].sum()
    changed = flips.rename({False: "same", True: "other"})
    yield Table(
        "Children whose decision depends on the pack.",
        ["Decision"],
        ["Children"],
        packs.side_by_side({"A": changed}, CHANGES),
        note="Each pack sets its own cut on the standard error, so a child can be inconclusive in "
        "one alone.",
        export="pack_comparison.flips",
    )
    children = results["pack_comparison.students"]
    yield from (scatter_figure(children, estimate) for estimate in ESTIMATES)
    yield _differences(children)
    yield _finding(agreement.set_index("estimate").loc["eta_hat"], changed.get("other", 0))


def _finding(attainment: pd.Series, changed: int) -> Finding:
    alike = bool(attainment["pearson"] >= ALIKE)
    return Finding(
        "The packs agree on attainment." if alike else "That the packs are interchangeable.",
        f"Their estimates correlate {cells.number(attainment['pearson'], 4)}, and differ by "
        f"{cells.number(attainment['mae'])} PAT points on average. The decision "
        f"changes for {cells.count(changed)} children.",
        established=alike,
    )


SECTION = Section(
    "Pack A against Pack B",
    _compose,
    (
        tolerant("pack_comparison"),
        tolerant("pack_comparison.flips", "flipped", "n"),
        tolerant(
            "pack_comparison.students",
            "year_level",
            *(f"{estimate}_{pack}" for estimate in ESTIMATES for pack in packs.SUFFIXES),
        ),
    ),
)
