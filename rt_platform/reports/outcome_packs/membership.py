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
from rt_platform.reports import cells, marks, names, rounding
from rt_platform.reports.blocks import Blocks, Entries, Figure, Finding, Table, open_question
from rt_platform.reports.cells import Cell
from rt_platform.reports.charts import Chart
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
    bars = marks.counted(packs.eligible(counts)[list(REASONS)])
    data = pd.DataFrame({"panel": "", "series": "", "label": REASONS.values(), **bars})
    return Figure("Children by their evidence", "", Chart(marks.BARS, data, "Children", "Evidence"))


def _compose(results: Results) -> Blocks:
    yield (
        "An outcome pack estimates each child's end-of-year attainment, and the probability that "
        "it lies below the national 25th percentile (P25). The two packs "
        "use one model, and differ only in who is in them."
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
    types = types[rounding.is_enough(types["n_records"])]
    return Table(
        "The PAT types that are accepted.",
        ["PAT type", "In the packs"],
        ["Records"],
        [
            [row.pat_type, "Accepted" if row.included else "Excluded", cells.count(row.n_records)]
            for row in types.sort_values("included", ascending=False, kind="stable").itertuples()
        ],
        note="The policy excludes a type whose norms do not fit the model's scale. "
        + cells.unlisted("type"),
    )


def _eligibility(children: pd.Series) -> Table:
    rows: list[Entries] = [
        [
            label,
            cells.listed(pack for pack in PACKS if reason in PACK_REASONS[pack]) or "None",
            cells.count(children[reason], children.sum()),
        ]
        for reason, label in REASONS.items()
    ]
    total: Entries = [Cell("All", tone="strong"), "", cells.total(children.sum())]
    return Table(
        "The year's children, by their evidence.",
        ["Evidence", "Packs"],
        ["Children"],
        [*rows, total],
        export="outcome_eligibility.counts",
    )


def _composition(results: Results, children: pd.Series) -> Blocks:
    levels = packs.divided(results, ".composition", "year_level")
    codes = sorted({code for n in levels.values() for code in n.index})
    sizes = {pack: n.sum() for pack, n in levels.items()}

    def of_source(source: str, pack: str) -> Cell:
        reasons = SOURCES[source].intersection(PACK_REASONS[pack])
        return cells.count(children[list(reasons)].sum(), sizes[pack])

    rows: list[Entries] = [["All", "", *map(cells.total, sizes.values())]]
    for row in packs.side_by_side(levels, {code: names.level(code) for code in codes}):
        rows.append(["Year level", *row])
    for source, name in packs.SOURCE_NAMES.items():
        rows.append(["Evidence", name, *(of_source(source, pack) for pack in levels)])
    if levels:
        yield Table("Children in each pack.", ["By", "Group"], packs.titles(levels), rows)


def _findings(children: pd.Series) -> Blocks:
    in_a, in_b = (children[list(PACK_REASONS[pack])].sum() for pack in PACKS)
    if (covered := cells.share_of(in_b, children.sum())) is not cells.TOO_FEW:
        yield Finding(
            f"Pack B covers {covered} of the year's children.",
            f"It has {cells.count(in_b)} of {cells.count(children.sum())}, and Pack A has "
            f"{cells.count(in_a)}.",
        )
    rated = children[list(SOURCES[RATING_ONLY])].sum()
    if (
        rated
        and rounding.is_enough(rated)
        and (share := cells.share_of(rated, in_b)) is not cells.TOO_FEW
    ):
        yield open_question(
            "That the packs are independent of teachers' judgement.",
            f"A rating is all that Pack B knows of {share} of its children.",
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
