"""Did being flagged help?"""

import pandas as pd

from rt_platform.reports import cells, names, rounding
from rt_platform.reports.blocks import Blocks, Finding, Table, open_question
from rt_platform.reports.screener import figures
from rt_platform.reports.section import Results, Section, in_order, tolerant

_CLAIM = "That being flagged helped a child."


def helped(results: Results) -> pd.DataFrame:
    jumps = figures.of_the_year(results, "band_accuracy.teaching")
    return jumps[jumps["jump_lower"] > 0]


def allowance(results: Results) -> str:
    """For the note of a table whose figures have teaching taken out, if that moved them."""
    levels = cells.listed(helped(results)["group"])
    return levels and (
        f" In {levels}, the clear effect of teaching flagged children (section 6) is taken out of "
        "adjusted PAT, so these figures differ from those of section 2."
    )


def _points(values: pd.Series) -> str:
    return cells.span(values, lambda value: cells.number(value, 1))


def _compose(results: Results) -> Blocks:
    rows = in_order(figures.of_the_year(results, "band_accuracy.teaching"), group=None, term=None)
    if rows.empty:
        return
    yield (
        "Children just under the at-risk cut are like those just over it, but for the flag. If "
        "the flag brought them useful teaching, they end the year ahead of those schoolmates. "
        "That jump speaks only of children near the cut. It also makes the bands look worse than "
        "they are, because a flagged child who catches up counts as a false alarm."
    )
    known = rows[rows["jump"].notna() & rounding.is_enough(rows["n"])]
    if known.empty:
        yield open_question(_CLAIM, "Too few children with PAT scored near the cut.")
        return
    yield Table(
        "The jump in end-of-year PAT at the at-risk cut.",
        ["Year level", "Term"],
        ["Children compared", "PAT points gained"],
        [
            [
                *(row.group, names.term(row.term), cells.count(row.n)),
                cells.estimate(row.jump, row.jump_lower, row.jump_upper, 1)
                if pd.notna(row.jump)
                else cells.TOO_FEW,
            ]
            for row in rows.itertuples()
        ],
        note=(
            f"One standard deviation of the PAT norm is {_points(rows['norm_sd'])} points. One "
            "interval in twenty misses the truth by chance, so look for a jump that recurs."
        ),
        export="band_accuracy.teaching",
    )
    better, worse = helped(results), known[known["jump_upper"] < 0]
    for clear, way, sign in ((better, "better", 1), (worse, "worse", -1)):
        if len(clear):
            yield Finding(
                f"In {figures.places(clear)}, flagged children did {way} than similar schoolmates.",
                f"Near the cut, the gap was {_points(sign * clear['jump'])} PAT points."
                + " One such gap may be chance." * (len(clear) == 1),
            )
    if better.empty and worse.empty:
        least, most = known["jump_lower"].min(), known["jump_upper"].max()
        yield open_question(
            _CLAIM,
            f"The intervals allow anything from a loss of {cells.number(-least, 1)} PAT points to "
            f"a gain of {cells.number(most, 1)}.",
        )


SECTION = Section("Did being flagged help?", _compose, (tolerant("band_accuracy.teaching"),))
