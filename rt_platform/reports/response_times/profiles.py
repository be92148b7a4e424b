"""The candidate profiles, each with its meaning, teacher action and misuse warning."""

from functools import reduce
from operator import or_

import pandas as pd

from rt_platform.analysis.profiles.wording import PROFILES
from rt_platform.reports import cells, marks, names
from rt_platform.reports.blocks import Blocks, Figure, Finding, Notice, Table
from rt_platform.reports.cells import HIDDEN
from rt_platform.reports.charts import Chart
from rt_platform.reports.disclosure import Parts
from rt_platform.reports.section import Results, Section, tolerant

ISSUED = "rapid_j2b"
NAMES = {
    "efficient_accurate": "Efficient and accurate",
    "slow_accurate": "Slow and accurate",
    "rapid_risk": "Rapid risk",
    "slow_low_accuracy": "Slow, low accuracy",
    "completion_constrained": "Completion constrained",
    "inconclusive": "Inconclusive",
}
# Hidden beside a small count, as they say least and no other table gives them.
SPARE = ("inconclusive", "efficient_accurate")
Family = tuple[str, str]  # a group and a task family


def by_family(by_flag: pd.DataFrame) -> dict[Family, dict[str, Parts]]:
    """The counts under each flag. Most are alike under all, so one hidden is hidden in all."""
    found = {}
    for family, rows in by_flag.groupby(["group", "family"]):
        table = rows.pivot(index="profile", columns="flag", values="n").reindex(list(NAMES))
        counts = {flag: table[flag].fillna(0).astype(int) for flag in names.FLAGS if flag in table}
        hidden = pd.Series(False, table.index)
        for _ in NAMES:  # each pass hides another profile, or is the last to change anything
            flags = {flag: Parts.of(n, also=hidden, first=SPARE) for flag, n in counts.items()}
            hidden = reduce(or_, (parts.hidden for parts in flags.values()))
        found[family] = flags
    return found


def figure(by_flag: pd.DataFrame) -> Figure:
    bars = [
        (group, names.words(family), NAMES[profile], n / flags[ISSUED].counts.sum())
        for (group, family), flags in by_family(by_flag).items()
        for profile, n in flags[ISSUED].counts.mask(flags[ISSUED].hidden).items()
    ]
    data = pd.DataFrame(bars, columns=["panel", "series", "label", "share"])
    text = data["share"].map(cells.percent).mask(data["share"].isna(), HIDDEN.text)
    return Figure(
        "Profiles, for audit only: never for ranking, banding or disciplining children",
        "Each bar is a share of its family's sittings.",
        Chart(
            marks.BARS,
            data.assign(value=100 * data["share"], text=text),
            "Sittings (%)",
            "Profile",
        ),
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
    families = by_family(by_flag)
    yield figure(by_flag)
    yield Table(
        "Sittings by profile, under each rapid flag.",
        ["Year level", "Family", "Flag"],
        list(NAMES.values()),
        [
            [
                *(group, names.words(family), names.FLAGS[flag]),
                *(cells.count(parts.count(profile)) for profile in NAMES),
            ]
            for (group, family), flags in families.items()
            for flag, parts in flags.items()
        ],
        note="The J2b flag gives the profiles. Its 4% and 6% forms appear where the "
        "threshold is unsteady.",
        export="profiles.by_flag",
    )
    issued = [flags[ISSUED] for flags in families.values()]
    slow = [n / parts.counts.sum() for parts in issued if (n := parts.count("slow_accurate"))]
    if slow and len(slow) == len(issued):
        yield Finding(
            "Some slow children are accurate, and need protecting.",
            f"They make up {cells.span(pd.Series(slow), cells.percent)} of sittings in a family. "
            "No child with high accuracy has an adverse profile.",
        )


SECTION = Section(
    "Profiles", _compose, (tolerant("profiles.by_flag", "flag", "family", "profile", "n"),)
)
