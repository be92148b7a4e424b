"""How many bands would hold if the children sat the screener again."""

from rt_platform.reports import cells, names, rounding
from rt_platform.reports.blocks import Blocks, Finding, Table, open_question
from rt_platform.reports.screener import figures
from rt_platform.reports.section import Results, Section, in_order, tolerant


def _compose(results: Results) -> Blocks:
    terms = in_order(figures.of_the_year(results, "band_reliability"), group=None, term=None)
    terms = terms[rounding.is_enough(terms["n"])]
    yield (
        "A short test gives a child a somewhat different score each time, so a child near a cut "
        "may fall on either side of it. Reliability is the share of the differences between "
        "children's scores that is not such noise. Nobody sat the screener twice for these "
        "figures: they are predicted from how much the answers within each probe vary."
    )
    yield Table(
        "Reliability, and the bands that a resit would be expected to give.",
        ["Year level", "Term"],
        ["Children", "M0", "A2", "Same band", "Same side of the at-risk cut", "At risk again"],
        [
            [
                *(row.group, names.term(row.term), cells.count(row.n)),
                *map(cells.number, (row.m0_reliability, row.a2_reliability)),
                *map(cells.percent, (row.consistency, row.at_risk_consistency, row.at_risk_again)),
            ]
            for row in terms.itertuples()
        ],
        note="M0 and A2 are reliabilities, from 0 to 1. The last column is a share of those at "
        "risk. M0 can be the steadier score without being the truer one, as it also measures pace.",
        export="band_reliability",
    )
    for note, own in terms.groupby("note"):
        yield f"{figures.places(own)}: {names.plain(str(note))}"
    again = terms["at_risk_again"].dropna()
    if again.empty:
        yield open_question(
            "That the bands would hold on a resit.",
            "Too few children have a band.",
        )
    else:
        yield Finding(
            "Some flags would not hold on a resit.",
            f"Of the children at risk, {cells.span(again, cells.percent)} would be at risk again. "
            "Confirm a flag against the child's classwork.",
        )


SECTION = Section("Reliability", _compose, (tolerant("band_reliability"),))
