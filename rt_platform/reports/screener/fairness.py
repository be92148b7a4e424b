"""Whose difficulties the bands miss: by subgroup, and by how fast children work."""

import pandas as pd

from rt_platform.analysis.evidence.verdict import MET, NO_EVIDENCE, NOT_MET
from rt_platform.analysis.screener.cuts import M0
from rt_platform.reports import cells, marks, names
from rt_platform.reports.blocks import Blocks, Figure, Finding, Table, open_question
from rt_platform.reports.charts import Chart
from rt_platform.reports.screener import figures
from rt_platform.reports.screener.figures import RATES, SCORES, SITTING, rate, span
from rt_platform.reports.section import Results, Section, in_order, tolerant

_GATE_CLAIMS = {
    MET: "No subgroup is flagged much more often than children of like achievement",
    NOT_MET: "A subgroup is flagged more often than children of like achievement",
    NO_EVIDENCE: "That subgroups of like achievement are flagged alike",
}


def _gates(results: Results) -> pd.DataFrame:
    gates = figures.of_the_year(results, "evidence_gates")
    return gates[(gates["model"] == "live_bands") & (gates["gate"] == "fairness")]


def _groups(results: Results) -> pd.DataFrame:
    groups = figures.best(results, "band_accuracy.by_group")
    large = groups[groups["n"] >= results.policy.screening.min_students]
    return in_order(large, group=None, grouping=None, subgroup=None, term=None)


def _missed_more(groups: pd.DataFrame) -> pd.DataFrame:
    """Those whose interval of sensitivity lies wholly under another group's."""
    others = groups.groupby([*SITTING, "grouping"])["sensitivity_lower"].transform("max")
    return groups[groups["sensitivity_upper"] < others]


def concerns(results: Results) -> bool:
    unequal = (_gates(results)["status"] == NOT_MET).any()
    return bool(unequal or len(_missed_more(_groups(results))))


def _by_subgroup(groups: pd.DataFrame) -> Blocks:
    yield Table(
        "The bands within each subgroup.",
        ["Year level", "Subgroup", "Term"],
        ["Children", "Behind", *RATES.values()],
        [
            [
                *(row.group, f"{names.words(row.grouping)}: {row.subgroup}", names.term(row.term)),
                cells.count(row.n),
                *(rate(row, name) for name in ("base_rate", *RATES)),
            ]
            for row in groups.itertuples()
        ],
        note=f"{figures.ON_BEST} Groups too small to judge are left out.",
        export="band_accuracy.by_group",
    )
    if len(missed := _missed_more(groups)):
        who = cells.listed(f"{row.grouping} {row.subgroup}" for row in missed.itertuples())
        yield Finding(
            "The bands miss more of those who fall behind in some subgroups.",
            f"It is so for {who}, in {figures.places(missed)}.",
        )


def _by_speed(speeds: pd.DataFrame) -> Blocks:
    rows = in_order(speeds, group=None, term=None, score=SCORES, speed_quintile=None)
    data = rows.assign(
        panel=rows["sitting"],
        series=rows["score"].map(SCORES),
        label=rows["speed_quintile"].astype(str),
        **figures.drawn(rows, "sensitivity"),
    )
    yield (
        "Under a time limit, a child who answers quickly reaches more items and so scores more, "
        "even when many answers are wrong. This comparison alone uses response times. It is for "
        "study, and changes no band."
    )
    yield Figure(
        "Children found, by how fast they work",
        "A level line would mean that speed has no bearing on who is found. Each point rests on "
        "few children, so read the trend.",
        Chart(
            marks.TREND,
            data,
            "Speed fifth (1 is slowest)",
            "Found, of those behind (%)",
            y_limits=(-3, 103),
        ),
    )
    slowest, fastest = (
        speeds[(speeds["score"] == M0) & (speeds["speed_quintile"] == fifth)] for fifth in (1, 5)
    )
    both = slowest.merge(fastest, on=SITTING, suffixes=("_slowest", ""))
    if len(clear := both[both["sensitivity_upper"] < both["sensitivity_lower_slowest"]]):
        slow, fast = span(slowest, "sensitivity"), span(fastest, "sensitivity")
        found = f"They find {slow} in the slowest fifth, and {fast} in the fastest. "
        yield Finding(
            "The bands miss children who fall behind but work fast.",
            f"{found if slow and fast else ''}The gap is clear in {figures.places(clear)}.",
        )


def _compose(results: Results) -> Blocks:
    subgroups = results.policy.responses.subgroups
    if not subgroups:
        lack = "The policy names no subgroups, under responses.subgroups."
        yield lack
        yield open_question("That the bands are fair to every subgroup.", lack)
    for status, gates in _gates(results).groupby("status") if subgroups else ():
        grounds = [f"{gate.group}: {names.plain(gate.evidence)}" for gate in gates.itertuples()]
        yield from grounds
        yield Finding(
            f"{_GATE_CLAIMS[status]} in {cells.listed(gates['group'])}.",
            "This is the fairness gate of the live bands.",
            established=status != NO_EVIDENCE,
            of_all=status == MET,
        )
    yield from _by_subgroup(_groups(results))
    if len(speeds := figures.best(results, "band_accuracy_by_speed")):
        yield from _by_speed(speeds)


SECTION = Section(
    "Fairness",
    _compose,
    (
        tolerant("band_accuracy.by_group"),
        tolerant("band_accuracy_by_speed"),
        tolerant("evidence_gates", "model", "gate", "status", "evidence"),
    ),
)
