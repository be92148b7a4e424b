"""The candidate profiles, each with its meaning, teacher action and misuse warning."""

import pandas as pd

from rt_platform.analysis.profiles.wording import PROFILES
from rt_platform.reports import cells, marks, names, rounding
from rt_platform.reports.blocks import Blocks, Figure, Finding, Notice, Table
from rt_platform.reports.charts import Chart
from rt_platform.reports.section import Results, Section, in_order, tolerant

ISSUED = "rapid_j2b"
NAMES = {
    "efficient_accurate": "Efficient and accurate",
    "slow_accurate": "Slow and accurate",
    "rapid_risk": "Rapid risk",
    "slow_low_accuracy": "Slow, low accuracy",
    "completion_constrained": "Completion constrained",
    "inconclusive": "Inconclusive",
}


def _counts(by_flag: pd.DataFrame) -> pd.DataFrame:
    """A row for each group, family and flag, and a column for each profile."""
    by = ["group", "family", "flag"]
    table = by_flag.pivot_table("n", by, "profile", "sum").reindex(columns=list(NAMES)).fillna(0)
    return in_order(table.reset_index(), group=None, family=None, flag=names.FLAGS).set_index(by)


def figure(by_flag: pd.DataFrame) -> Figure:
    issued = _counts(by_flag[by_flag["flag"] == ISSUED])
    bars = issued.melt(var_name="profile", value_name="n", ignore_index=False).reset_index()
    data = bars.assign(
        panel=bars["group"],
        series=bars["family"].map(names.words),
        label=bars["profile"].map(NAMES),
        **marks.counted(bars["n"]),
    )
    data = in_order(data, group=None, profile=NAMES, family=None)
    return Figure(
        "Profiles, for audit only: never for ranking, banding or disciplining children",
        "A sitting is one child in one term.",
        Chart(marks.BARS, data, "Sittings", "Profile"),
    )


def _wording(profile: str) -> list[str]:
    return [text.replace("slow_accurate", "slow and accurate") for text in PROFILES[profile]]


def _compose(results: Results) -> Blocks:
    yield Notice(
        "For audit only.",
        "A profile describes one sitting of one task family. None changes a score or a band, and "
        "none may be given to teachers until its evidence gates are met.",
    )
    yield Table(
        "What each profile means, what a teacher would do, and how it must not be used.",
        ["Profile"],
        [],
        [[cells.Cell(name, tone="strong"), *_wording(profile)] for profile, name in NAMES.items()],
        remarks=["Meaning", "Teacher action", "Warning"],
    )
    by_flag = results["profiles.by_flag"]
    counts = _counts(by_flag)
    yield figure(by_flag)
    yield Table(
        "Sittings by profile, under each rapid flag.",
        ["Year level", "Family", "Flag"],
        list(NAMES.values()),
        [
            [
                *(group, names.words(family), names.FLAGS[flag]),
                *map(cells.count, own),
            ]
            for (group, family, flag), own in counts.iterrows()
        ],
        note="The J2b flag gives the profiles. Its 4% and 6% forms appear where the "
        "threshold is unsteady.",
        export="profiles.by_flag",
    )
    issued = _counts(by_flag[by_flag["flag"] == ISSUED])
    slow, sittings = issued["slow_accurate"], issued.sum(axis="columns")
    if slow.sum() >= rounding.LEAST_COUNT and (
        share := cells.share_span(slow / sittings, sittings)
    ):
        yield Finding(
            "Some slow children are accurate, and need protecting.",
            f"They make up {share} of sittings in a family. "
            "No child with high accuracy has an adverse profile.",
        )


SECTION = Section(
    "Profiles", _compose, (tolerant("profiles.by_flag", "flag", "family", "profile", "n"),)
)
