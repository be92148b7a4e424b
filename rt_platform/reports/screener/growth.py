"""Growth between terms, and how children moved between bands."""

import pandas as pd

from rt_platform.achievement.tables import BANDS
from rt_platform.analysis.screener.reliability_tables import APPROXIMATE
from rt_platform.reports import cells, names, rounding
from rt_platform.reports.blocks import Blocks, Finding, Table, open_question
from rt_platform.reports.screener import figures
from rt_platform.reports.section import Results, Section, in_order, tolerant

_CLAIM = "That children's achievement grew from term to term."


def _between(previous: str, term: str) -> str:
    if previous[:4] != term[:4]:
        return f"{names.term(previous)}, {previous[:4]} to {names.term(term)}"
    return f"{names.term(previous)} to {term[-1]}"


def _steps(steps: pd.DataFrame) -> Blocks:
    yield Table(
        "The same children's growth, in logits, with 95% intervals.",
        ["Year level", "Terms"],
        ["Children", "Growth", "In SDs", "Linking error", "Shared items"],
        [
            [
                *(row.group, _between(row.previous_term, row.term), cells.count(row.n_followed)),
                cells.estimate(row.growth, row.growth_lower, row.growth_upper),
                *map(cells.number, (row.effect_size, row.linking_error)),
                cells.number(row.n_link_items, 0),
            ]
            for row in steps.itertuples()
        ],
        note="Half a logit takes a child from 70% to 79% right on the same items. The linking "
        "error is the doubt that comes from shared items' changing by different amounts.",
        export="growth",
    )
    for note, own in steps.groupby("note"):
        yield f"{figures.places(own)}: {note}"
    if (steps["method"] == APPROXIMATE).any():
        yield (
            "A2 is absent or has one mean for all terms, so these come from a quick "
            "approximation to it that gives each term its own."
        )
    rose, fell = steps[steps["growth_lower"] > 0], steps[steps["growth_upper"] < 0]
    if len(fell):
        yield Finding("Mean achievement fell.", f"It did so in {figures.places(fell)}.")
    if len(rose):
        yield Finding(
            "Children's achievement grew from each term to the next."
            if len(rose) == steps["growth"].count()
            else "Children's achievement grew between some terms.",
            f"The same children's mean clearly rose in {figures.places(rose)}, by "
            f"{cells.span(rose['growth'])} logits.",
        )
    elif fell.empty:
        measured = steps["growth"].notna().any()
        yield open_question(
            _CLAIM, "No interval lies above zero." if measured else "No two terms can be compared."
        )


def _against_frozen(terms: pd.DataFrame) -> Table:
    return Table(
        "Mean achievement against the year of the frozen calibration, in logits.",
        ["Year level", "Term", "Against"],
        ["Difference"],
        [
            [
                *(row.group, names.term(row.term), row.frozen_term[:4]),
                cells.estimate(
                    row.against_frozen, row.against_frozen_lower, row.against_frozen_upper
                ),
            ]
            for row in terms.itertuples()
        ],
        note="These are different children, at the same point in their year.",
        export="growth",
    )


def _moves(moves: pd.DataFrame) -> Table:
    by = ["group", "term", "previous_term", "previous_band"]
    counts = moves.set_index([*by, "band"])["n"].unstack().reset_index()
    return Table(
        "How children moved between bands.",
        ["Year level", "Terms", "Band before"],
        [f"Now {names.inline(names.words(band))}" for band in BANDS],
        [
            [
                *(row.group, _between(row.previous_term, row.term), names.words(row.previous_band)),
                *(cells.count(getattr(row, band)) for band in BANDS),
            ]
            for row in in_order(counts, group=None, term=None, previous_band=BANDS).itertuples()
        ],
        note="Children with a band in both terms. A band is a rank, so about as many move down "
        "as up, however much they all learn. Much of the movement is the noise of a short test.",
        export="growth.moves",
    )


def _compose(results: Results) -> Blocks:
    yield (
        "Raw scores cannot show growth, as the probes change during the year, and nor can bands, "
        "which rank each term afresh. A2 puts the terms on one scale through the items that they "
        "share. Only children who sat both terms are compared, so a school that joins, or a "
        "retest, is not taken for a change."
    )
    terms = in_order(figures.of_the_year(results, "growth"), group=None, term=None)
    terms = terms[rounding.is_enough(terms["n"])]
    if len(steps := terms.dropna(subset="previous_term")):
        yield from _steps(steps)
    else:
        yield "Growth needs two terms."
        yield open_question(_CLAIM, "It needs two terms.")
    if len(compared := terms.dropna(subset="frozen_term")):
        yield _against_frozen(compared)
    if len(moves := figures.of_the_year(results, "growth.moves")):
        yield _moves(moves)


SECTION = Section("Growth", _compose, (tolerant("growth"), tolerant("growth.moves")))
