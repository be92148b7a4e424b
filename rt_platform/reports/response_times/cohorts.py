"""The audit cohorts, and the surface of accuracy against speed."""

import pandas as pd

from rt_platform.base.policy.profiles import Profiles
from rt_platform.reports import cells, marks, names
from rt_platform.reports.blocks import Blocks, Figure, Table
from rt_platform.reports.cells import percent
from rt_platform.reports.charts import Chart
from rt_platform.reports.section import Results, Section, tolerant

NAMES = {
    "slow_accurate": "Slow and accurate",
    "fast_low_accuracy": "Fast, low accuracy",
    "rapid_risk": "Rapid risk",
    "high_trailing_high_accuracy": "Accurate, few reached",
    "rapid_risk_legacy": "Rapid risk, legacy flag",
}
ACCURACY = ("low", "middle", "high")


def _definitions(rules: Profiles) -> Table:
    high, outer = f"{percent(rules.high_accuracy)} or more", percent(rules.outer_speed_share)
    rapid = (
        f"At least {rules.rapid_min_rows} rapid answers, making {percent(rules.rapid_min_share)} "
        f"or more of all, with at most {percent(rules.rapid_max_accuracy)} of them right"
    )
    trailing = f"More unreached than {percent(rules.trailing_quantile)} of children"
    conditions = (
        (high, f"Slowest {outer}", "Any"),
        (f"{percent(rules.low_accuracy)} or less", f"Fastest {outer}", "Any"),
        (f"Under {percent(rules.high_accuracy)}", rapid, "Any"),
        (high, "Any", trailing),
    )
    return Table(
        "What puts a sitting in each cohort.",
        ["Cohort"],
        [],
        [[name, *row] for name, row in zip(NAMES.values(), conditions, strict=False)],
        remarks=["Accuracy", "Speed", "Completion"],
        note=f"Each needs {rules.min_rows} clean rows. Accuracy is over the items reached, and "
        "speed is compared within term, year level and family.",
    )


def surface_figure(surface: pd.DataFrame) -> Figure | None:
    if surface.empty:
        return None
    counts = surface.assign(panel=names.panels(surface)).set_index(
        ["panel", "accuracy", "speed_quintile"]
    )["n"]
    grid = pd.MultiIndex.from_product([counts.index.unique("panel"), ACCURACY, names.FIFTHS])
    rows = counts.reindex(grid, fill_value=0).rename_axis(counts.index.names).reset_index()
    rows = rows.assign(**marks.counted(rows["n"]))
    data = rows.assign(
        series="",
        label=rows["speed_quintile"].map(names.FIFTHS),
        row=rows["accuracy"].map(names.words),
        shade=rows["value"] / rows.groupby("panel")["value"].transform("max"),
    )
    return Figure(
        "Sittings by accuracy and speed",
        "A rule on speed alone would wrong two corners: the slow and accurate at top left, and "
        "the fast and inaccurate at bottom right.",
        Chart(marks.SURFACE, data, "Speed fifth", "Accuracy"),
    )


def _compose(results: Results) -> Blocks:
    yield (
        "Audit cohorts ask whether accuracy and time together pick out different ways of working. "
        "They may overlap, and they call for no action on any child."
    )
    yield _definitions(results.policy.profiles)
    rows = []
    for (group, family), own in results["audit_cohorts.by_family"].groupby(["group", "family"]):
        n, total = own.set_index("audit_cohort")["n"], int(own["n_total"].max())
        counts = [cells.count(n[cohort], total) for cohort in NAMES]
        rows.append([group, names.words(family), cells.count(total), *counts])
    yield Table(
        "Sittings in each audit cohort.",
        ["Year level", "Family"],
        ["Sittings", *NAMES.values()],
        rows,
        export="audit_cohorts.by_family",
    )
    yield surface_figure(results["audit_cohorts.surface"])


SECTION = Section(
    "Audit cohorts",
    _compose,
    (
        tolerant("audit_cohorts.by_family"),
        tolerant("audit_cohorts.surface", "family", "accuracy", "speed_quintile", "n"),
    ),
)
