"""Children found against workload, and the cut that would reach the standard."""

import pandas as pd

from rt_platform.analysis.screener.criteria import ON_PAT
from rt_platform.analysis.screener.cuts import M0
from rt_platform.reports import cells, marks, names
from rt_platform.reports.blocks import Blocks, Code, Figure, Finding, Table
from rt_platform.reports.charts import Chart
from rt_platform.reports.screener import figures, teaching
from rt_platform.reports.screener.figures import RATES, SCORES, rate, span
from rt_platform.reports.section import Results, Section, in_order, tolerant

DRAWN_EVERY = 5  # percentiles


def _figure(curves: pd.DataFrame, proposed: pd.DataFrame, target: float) -> Figure:
    drawn = curves[curves["cut"] % DRAWN_EVERY == 0]
    rows = in_order(drawn, group=None, term=None, score=SCORES, cut=None)
    data = rows.assign(
        panel=rows["sitting"],
        series=rows["score"].map(SCORES),
        curve=0,
        x=figures.drawn(rows, "flag_rate")["value"],
        value=figures.drawn(rows, "sensitivity")["value"],
    ).dropna(subset=["x", "value"])
    workloads = zip(proposed["sitting"], figures.drawn(proposed, "flag_rate")["value"], strict=True)
    return Figure(
        "Children found, against workload",
        "A higher curve finds more for the same work. The level dashed line is the standard, and "
        "the upright one is the workload of the proposed cut.",
        Chart(
            marks.CURVES,
            data,
            "Children flagged (%)",
            "Found, of those behind (%)",
            x_limits=(0, 100),
            y_limits=(0, 102),
            reference=100 * target,
            guides={sitting: [x] for sitting, x in workloads if pd.notna(x)},
        ),
    )


def _compose(results: Results) -> Blocks:
    target = results.policy.screening.min_sensitivity
    curves, proposals = (
        figures.best(results, f"band_accuracy.{part}") for part in ("cuts", "proposals")
    )
    if curves.empty:
        return
    proposed = proposals[proposals["score"] == M0]
    yield (
        "A higher cut finds more of those who fall behind, and gives schools more children to "
        f"follow up. The proposed cut is the lowest that finds {cells.percent(target)}. Reaching "
        "that may cost the standard's specificity: only a better score gains on both."
    )
    yield _figure(curves, proposed, target)
    if proposals.empty:
        yield "No cut is proposed, as too few children have PAT."
    yield Table(
        "Proposed cuts, and what they would have done in schools that had no part in choosing "
        "them.",
        ["Year level", "Term", "Score"],
        ["Percentile", *RATES.values()],
        [
            [
                *(row.group, names.term(row.term), SCORES[row.score], str(row.cut)),
                *(rate(row, name) for name in RATES),
            ]
            for row in in_order(proposals, group=None, term=None, score=SCORES).itertuples()
        ],
        note=(
            f"{figures.ON_BEST} With under five schools, children are left out in turn instead."
            f"{teaching.allowance(results)}"
        ),
        export="band_accuracy.proposals",
    )
    if right := span(proposed, "ppv"):
        yield Finding(
            f"To find {cells.percent(target)} of those who fall behind, the bands must flag "
            f"{span(proposed, 'flag_rate')} of all.",
            f"Of those flags, {right} would be right, and {span(proposed, 'specificity')} of the "
            "other children would stay unflagged.",
        )
    fixed = figures.of_the_year(results, "band_accuracy.fixed_cuts")
    if len(fixed := fixed[fixed["criterion"].isin(ON_PAT)]):
        yield Table(
            "The raw score's proposed cuts, as the highest score in each band.",
            ["Year level", "Term"],
            ["Percentile", "High risk", "Moderate risk"],
            [
                [
                    *(row.group, names.term(row.term), str(row.cut)),
                    *(f"{row.high_risk_max:g}", f"{row.moderate_risk_max:g}", row.form),
                ]
                for row in in_order(fixed, group=None, term=None).itertuples()
            ],
            remarks=["On these probes"],
            export="band_accuracy.fixed_cuts",
        )
        yield (
            "To adopt the raw score's cuts next year, add these lines to policy.toml. They hold "
            "only while the probes keep their items. Nothing changes until someone does so."
        )
        yield Code("Lines for policy.toml", "\n\n".join(fixed["policy_entry"]))


SECTION = Section(
    "Where to cut",
    _compose,
    tuple(tolerant(f"band_accuracy.{part}") for part in ("cuts", "proposals", "fixed_cuts")),
)
