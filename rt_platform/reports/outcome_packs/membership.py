"""Who is in each pack."""

import pandas as pd

from rt_platform.outcomes.tables.columns import BOTH, PACKS, PAT_ONLY, RATING_ONLY
from rt_platform.outcomes.tables.eligibility import (
    BACKED_SCHOOL,
    HAS_BOTH,
    HAS_PAT,
    NO_DATA,
    OTHER_SCHOOL,
    PACK_REASONS,
)
from rt_platform.reports import cells, marks, names
from rt_platform.reports.blocks import Blocks, Entries, Figure, Finding, Table, open_question
from rt_platform.reports.cells import Cell
from rt_platform.reports.charts import Chart
from rt_platform.reports.disclosure import Parts
from rt_platform.reports.outcome_packs import packs
from rt_platform.reports.section import Results, Section, for_each, tolerant

REASONS = {
    HAS_BOTH: "PAT and a rating",
    HAS_PAT: "PAT only",
    BACKED_SCHOOL: "Rating only, in a school with PAT",
    OTHER_SCHOOL: "Rating only, in another school",
    NO_DATA: "Neither",
}
SOURCES = {BOTH: {HAS_BOTH}, PAT_ONLY: {HAS_PAT}, RATING_ONLY: {BACKED_SCHOOL, OTHER_SCHOOL}}


def eligibility_figure(counts: pd.DataFrame) -> Figure:
    children = packs.eligible(counts)
    shown = [children.count(reason) for reason in REASONS]
    data = pd.DataFrame({"label": REASONS.values(), "value": pd.Series(shown, dtype=float)}).assign(
        panel="", series="", text=[cells.count(n).text for n in shown]
    )
    return Figure("Children by their evidence", "", Chart(marks.BARS, data, "Children", "Evidence"))


def _compose(results: Results) -> Blocks:
    yield (
        "An outcome pack estimates each child's end-of-year attainment, and the probability that "
        "it lies below the national 25th percentile (P25). Screeners are judged against it. The "
        "two packs use one model, and differ only in who is in them."
    )
    yield Table(
        "The two packs.",
        ["Pack"],
        [],
        [
            [
                "Pack A",
                "Schools with an accepted PAT",
                "Fewer children, in schools where PAT checks the ratings.",
            ],
            [
                "Pack B",
                "Every school with any evidence",
                "More children, some in schools where nothing checks them.",
            ],
        ],
        remarks=["Children from", "Strength and weakness"],
    )
    yield _type_gate(results["outcome_evidence.type_gate"])
    if results[packs.ELIGIBILITY.table].empty:
        return
    children = packs.eligible(results[packs.ELIGIBILITY.table])
    yield _eligibility(children)
    yield from _composition(results, children)
    yield from _findings(children)


def _type_gate(types: pd.DataFrame) -> Table:
    return Table(
        "The PAT types that are accepted.",
        ["PAT type", "In the packs"],
        ["Records"],
        [
            [row.pat_type, "Accepted" if row.included else "Excluded", cells.about(row.n_records)]
            for row in types.sort_values("included", ascending=False, kind="stable").itertuples()
        ],
        note="The policy excludes a type whose norms do not fit the model's scale.",
    )


def _eligibility(children: Parts) -> Table:
    rows: list[Entries] = [
        [
            label,
            cells.listed(pack for pack in PACKS if reason in PACK_REASONS[pack]) or "None",
            cells.count(children.count(reason), children.total),
        ]
        for reason, label in REASONS.items()
    ]
    total: Entries = [Cell("All", tone="strong"), "", cells.total(children.total)]
    return Table(
        "The year's children, by their evidence.",
        ["Evidence", "Packs"],
        ["Children"],
        [*rows, total],
        export="outcome_eligibility.counts",
    )


def _composition(results: Results, children: Parts) -> Blocks:
    levels = packs.divided(results, ".composition", "year_level")
    codes = sorted({code for parts in levels.values() for code in parts.counts.index})
    sizes = {pack: packs.size(results, pack) for pack in levels}

    def of_source(source: str, pack: str) -> Cell:
        reasons = SOURCES[source].intersection(PACK_REASONS[pack])
        return cells.count(children.count(*reasons), sizes[pack])

    rows: list[Entries] = [["All", "", *map(cells.total, sizes.values())]]
    for row in packs.side_by_side(levels, {code: names.level(code) for code in codes}):
        rows.append(["Year level", *row])
    for source, name in packs.SOURCE_NAMES.items():
        rows.append(["Evidence", name, *(of_source(source, pack) for pack in levels)])
    if levels:
        yield Table("Children in each pack.", ["By", "Group"], packs.titles(levels), rows)


def _findings(children: Parts) -> Blocks:
    in_a, in_b = (children.count(*PACK_REASONS[pack]) for pack in PACKS)
    if in_a and in_b and children.total:
        yield Finding(
            f"Pack B covers {cells.percent(in_b / children.total)} of the year's children.",
            f"It has {in_b:,} of {children.total:,}, and Pack A has {in_a:,}.",
        )
    if in_b and (rated := children.count(*SOURCES[RATING_ONLY])):
        yield open_question(
            "That the packs are independent of teachers' judgement.",
            f"A rating is all that Pack B knows of {cells.percent(rated / in_b)} of its children.",
        )


SECTION = Section(
    "Who is in the packs",
    _compose,
    (
        tolerant("outcome_evidence.type_gate"),
        packs.ELIGIBILITY,
        *for_each("outcome_pack_{}.composition", packs.SUFFIXES, "year_level", "n"),
    ),
)
