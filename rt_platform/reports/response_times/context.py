"""How sittings ended, how marks were placed on the number line, and the probes left out."""

from collections.abc import Iterator, Mapping

import pandas as pd

from rt_platform.analysis.context.tables import STATES, STOPPED_EARLY, STYLES
from rt_platform.analysis.evidence.verdict import MET
from rt_platform.reports import cells, names, rounding
from rt_platform.reports.blocks import Blocks, Entries, Finding, Table, open_question
from rt_platform.reports.response_times.gates import STATUSES
from rt_platform.reports.section import Results, Section, tolerant


def _over_the_year(counts: pd.DataFrame, by: list[str], column: str) -> pd.DataFrame:
    return counts.pivot_table("n", by, column, aggfunc="sum", observed=True)


def _rows(counts: pd.DataFrame, columns: Mapping[str, str]) -> Iterator[Entries]:
    for row in counts.reset_index().to_dict("records"):
        labels = [names.level(row["year_level"]), *([row["probe"]] if "probe" in row else [])]
        yield [*labels, *(cells.count(row[column]) for column in columns)]


def _states(results: Results) -> Blocks:
    yield (
        "A child who leaves items unreached either ran out of time or stopped with time left. Only "
        "stopping early is a reason to review the sitting. To tell them apart, a probe needs its "
        "`items` and `time_limit_sec` in the policy."
    )
    counts = _over_the_year(results["response_states.counts"], ["year_level", "probe"], "state")
    titles = {state: names.words(state) for state in STATES}
    yield Table(
        "Sittings by how they ended, over the year's terms.",
        ["Year level", "Probe"],
        list(titles.values()),
        list(_rows(counts, titles)),
        note="A child who sat another probe that term, but not this one, is counted as not sat.",
        export="response_states.counts",
    )
    totals = counts.sum().map(rounding.parts)  # so that the finding orders no withheld counts
    told = totals["timed_out"] + totals[STOPPED_EARLY]
    if totals["unknown"] > told:
        yield open_question(
            "Whether children ran out of time or stopped.",
            "For most unfinished sittings, the probe's length or time limit does not tell.",
        )
    elif totals[STOPPED_EARLY] < totals["timed_out"]:
        yield Finding(
            "Most unfinished sittings ran out of time.",
            "Those that stopped early are listed in the table `response_states`, for review.",
        )


def _styles(results: Results) -> Blocks:
    yield (
        "The number line is untimed, so its times enter no speed. With the error of each mark, "
        "they show who clicked without estimating. A quick, accurate child gets no label. Styles "
        "are for audit only, and change no score or band."
    )
    titles = {style: names.words(style) for style in STYLES}
    yield Table(
        "What each style means, what a teacher would do, and how it must not be used.",
        ["Style"],
        [],
        [[cells.Cell(titles[style], tone="strong"), *words] for style, words in STYLES.items()],
        remarks=["Meaning", "Teacher action", "Warning"],
    )
    counts = _over_the_year(results["number_line_style.counts"], ["year_level"], "style")
    yield Table(
        "Sittings by number-line style, over the year's terms.",
        ["Year level"],
        list(titles.values()),
        list(_rows(counts, titles)),
        export="number_line_style.counts",
    )


def _readiness(results: Results) -> Blocks:
    yield (
        "A deferred probe stays out of the speed models until its times are shown to be recorded, "
        "finer than the clock's rounding, and related to the timed families'. A speed anchor asks "
        "no maths, so it shows how much of a timed speed is plain speed at the device."
    )
    probes, families = results["timing_readiness"], results["timing_readiness.families"]
    deferred = probes[probes["timing"] == "deferred"]
    yield Table(
        "The times of each deferred probe.",
        ["Year level", "Probe"],
        ["Times lost", "At the commonest time", "Fastest right", "Others right", "Checks"],
        [
            [
                *(row.group, row.probe, cells.share(row.lost_share, row.n_rows, 1)),
                cells.share(row.tied_share, row.n_rows),
                cells.share(row.fastest_accuracy, row.n_fastest),
                cells.share(row.other_accuracy, row.n_rows - row.n_fastest),
                *(STATUSES[row.status], row.evidence),
            ]
            for row in deferred.itertuples()
        ],
        remarks=["Why"],
        note="Where the fastest answers are as often right, a rapid flag would not mean a guess.",
        export="timing_readiness",
    )
    yield Table(
        "Speed on each of these probes, against T1c speed in the timed families.",
        ["Year level", "Probe", "Family"],
        ["Correlation", "Variance shared"],
        [
            [
                *(row.group, row.probe + " (anchor)" * (row.timing == "anchor")),
                names.words(row.family),
                cells.estimate(row.correlation, row.lower, row.upper),
                cells.percent(row.shared_variance),
            ]
            for row in families.itertuples()
        ],
        note="The variance shared is corrected for the error in both speeds.",
        export="timing_readiness.families",
    )
    yield from _readiness_findings(deferred, families[families["timing"] == "anchor"])


def _readiness_findings(deferred: pd.DataFrame, anchors: pd.DataFrame) -> Blocks:
    if len(waiting := deferred.loc[deferred["status"] != MET, "probe"]):
        yield open_question(
            "That the deferred probes could join the speed models.",
            f"The checks on times are not met by {cells.listed(waiting)}.",
        )
    if len(shared := anchors["shared_variance"].dropna()):
        yield Finding(
            "The anchors show how much of speed is not maths.",
            f"Plain speed at the device accounts for {cells.span(shared, cells.percent)} of the "
            "variance in a timed family's speed.",
        )


SECTIONS = (
    Section("How sittings ended", _states, (tolerant("response_states.counts"),)),
    Section("Number-line style", _styles, (tolerant("number_line_style.counts"),)),
    Section(
        "Deferred probes and speed anchors",
        _readiness,
        (tolerant("timing_readiness"), tolerant("timing_readiness.families")),
    ),
)
