"""The audit cohorts, and the surface of accuracy against speed."""

import pandas as pd

from rt_platform.base.policy.profiles import Profiles
from rt_platform.reports import cells, marks, names
from rt_platform.reports.blocks import Blocks, Figure, Table
from rt_platform.reports.cells import Cell, percent
from rt_platform.reports.charts import Chart
from rt_platform.reports.disclosure import LEAST, Parts, is_safe_rate, is_small
from rt_platform.reports.response_times import profiles
from rt_platform.reports.section import Results, Section, tolerant

NAMES = {
    "slow_accurate": "Slow and accurate",
    "fast_low_accuracy": "Fast, low accuracy",
    "rapid_risk": "Rapid risk",
    "high_trailing_high_accuracy": "Accurate, few reached",
    "rapid_risk_legacy": "Rapid risk, legacy flag",
}
# These cohorts are the very children of a profile under a flag, and are hidden when it is.
SAME_AS = {
    "slow_accurate": ("rapid_j2b", "slow_accurate"),
    "rapid_risk": ("rapid_j2b", "rapid_risk"),
    "rapid_risk_legacy": ("rapid_j2a", "rapid_risk"),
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
    rounded = ((rows["n"] + LEAST // 2) // LEAST).mask(is_small(rows["n"]))
    data = rows.assign(
        series="",
        label=rows["speed_quintile"].map(names.FIFTHS),
        row=rows["accuracy"].map(names.words),
        value=(rounded / rounded.groupby(rows["panel"]).transform("max")).astype(float),
        text=[cells.about(n).text for n in rows["n"]],
    )
    return Figure(
        "Sittings by accuracy and speed",
        "A rule on speed alone would wrong two corners: the slow and accurate at top left, and "
        "the fast and inaccurate at bottom right.",
        Chart(marks.SURFACE, data, "Speed fifth", "Accuracy"),
    )


def _count(n: int, total: int, flags: dict[str, Parts], cohort: str) -> Cell:
    flag, profile = SAME_AS.get(cohort, ("", ""))
    hidden = not is_safe_rate(n, total) or (flag in flags and flags[flag].count(profile) is None)
    return cells.count(None if hidden else n, total)


def _compose(results: Results) -> Blocks:
    yield (
        "Audit cohorts ask whether accuracy and time together pick out different ways of working. "
        "They may overlap, and they call for no action on any child."
    )
    yield _definitions(results.policy.profiles)
    labelled, rows = profiles.by_family(results["profiles.by_flag"]), []
    for (group, family), own in results["audit_cohorts.by_family"].groupby(["group", "family"]):
        n, total = own.set_index("audit_cohort")["n"], int(own["n_total"].max())
        counts = [_count(n[c], total, labelled.get((group, family), {}), c) for c in NAMES]
        size = cells.count(None if is_small(total) else total)
        rows.append([group, names.words(family), size, *counts])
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
        *profiles.SECTION.reads,
    ),
)
