"""Where a page's sentences and figures part from its tables, read from what is printed alone.

Every number in a sentence must stand in a table of its section, or be the policy's. QUOTED then
ties a number to its very column, DRAWN a figure's marks to their cells, and `support.claims` a
verdict in words to the rows that bear it out.
"""

import math
import re

NUMBER = r"−?\d[\d,]*(?:\.\d+)?"
VALUE = rf"(?:10 or fewer|(?:under |over |≈)?{NUMBER}%?)"
SPAN = rf"({VALUE}(?: to {VALUE})?)(?: \(small groups aside\))?"
# Numbers that name something, and commands.
NAMES = re.compile(
    r"rt-platform [\w -]+|[Tt]erms? \d(?:(?:, | and )\d(?![.,]?\d|%))*"
    r"|(?:Year|[Ss]ection) \d+|20\d\d(?:-T\d)?"
    r"|\b[A-Za-z]+\d[\w-]*|\d+th\b|rating of [^.]*|fastest \d+%|slowest \d+%"
)
ADJUSTED, RAW = {"Criterion": "PAT, adjusted"}, {"Score": "Raw score (M0)"}
TWICE, PACK_B = {"Rule": "At risk twice running"}, "Pack B"
FOUND, RIGHT, REST = "Found, of those behind", "Flags that were right", "Unflagged, of the rest"
ATTAINMENT, SLOWEST = {"Estimate": "Attainment (PAT points)"}, {"Speed fifth": "Slowest"}

# What is said, with # for a number or a span: the table, the column, and which of its rows.
QUOTED = {
    "the bands flagged #": ("each criterion", "Flagged", ADJUSTED),
    "and found # of those who ended": ("each criterion", FOUND, ADJUSTED),
    "Of the flags, # were right": ("each criterion", RIGHT, ADJUSTED),
    "twice running, # fell behind": ("Other rules", RIGHT, TWICE),
    "second flag would find #": ("Other rules", FOUND, TWICE),
    "must flag # of all": ("Proposed cuts", "Flagged", RAW),
    "Of those flags, #": ("Proposed cuts", RIGHT, RAW),
    "and # of the other children would stay": ("Proposed cuts", REST, RAW),
    "risk model finds more .* it finds #,": ("Each score", FOUND, {"Score": "Risk model"}),
    "it would have found #": ("Each score", FOUND, {"Score": "Risk model"}),
    "A2 finds more .* it finds #,": ("Each score", FOUND, {"Score": "IRT score (A2)"}),
    "as many flags .*, against #": ("Each score", FOUND, RAW),
    "at risk, # would be at risk again": ("Reliability", "At risk again", {}),
    "slowest fifth, # are banded": ("fifth of T1b", "Live bands (M0)", SLOWEST),
    r"\(A2\), it would be #": ("fifth of T1b", "Bands from A2", SLOWEST),
    "least-squares speeds correlate #": ("Pooled speed", "Fixed-effects speed", {}),
    "Their correlation is #": ("Pooled speed", "Achievement (A2)", {}),
    "It correlates # with the share": ("Family speeds", "Trailing rate", {}),
    "achievement estimates correlate #": ("reference score", "Correlation with A2", {}),
    "correlate # from one term": ("children in two terms", "Correlation of T1c speeds", {}),
    "It has # of": ("in each pack", PACK_B, {"By": "All"}),
    "Pack B covers .* Pack A has #": ("in each pack", "Pack A", {"By": "All"}),
    "It has .* of #, and": ("their evidence", "Children", {"Evidence": "All"}),
    "Pack B knows of #": ("in each pack", PACK_B, {"Group": "Rating only"}),
    "Pack B flags #": ("by decision", PACK_B, {"Decision": "Flagged"}),
    "It finds # children": ("by decision", PACK_B, {"Decision": "Flagged"}),
    "calls # inconclusive": ("by decision", PACK_B, {"Decision": "Inconclusive"}),
    "Their estimates correlate #": ("in both packs", "Pearson", ATTAINMENT),
    "differ by # PAT": ("in both packs", "Mean absolute difference", ATTAINMENT),
    "decision changes for #": ("depends on the pack", "Children", {"Decision": "Different"}),
}
# A figure's title: its table, the column unless a mark names it, and labels that no mark has.
DRAWN = {
    "Children who fell behind, and whom the bands found": ("each criterion", FOUND, []),
    "What became of the delivered rows": ("rows by reason", None, []),
    "What T1c speed goes with": ("Family speeds", None, []),
    "The effect of a rapid flag on accuracy": ("Posterior means", None, ["Effect of a rapid flag"]),
    "Children banded at risk, by speed": ("fifth of T1b", None, []),
    "Profiles, for audit only": ("Sittings by profile", None, ["J2b"]),
    "Gain in predicting end-of-year risk": ("among conclusive", "Gain in Brier score", []),
}


def figure_of(text):
    return float(re.search(NUMBER, text)[0].replace("−", "-").replace(",", ""))


def _error(text):
    """Half a unit of the last place."""
    return 0.5001 * 10.0 ** -len(re.search(NUMBER, text)[0].partition(".")[2])


def is_same(one, other):
    """Alike in kind, and in value as far as the coarser goes."""
    kinds = {re.sub(NUMBER, "", text) for text in (one, other)}
    margin = max(_error(one), _error(other))
    return len(kinds) == 1 and abs(figure_of(one) - figure_of(other)) <= margin


def values_in(text):
    return re.findall(VALUE, NAMES.sub("", text))


def untraced(page, allowed):
    """Each number in a sentence that is in no table beside it, nor among those allowed."""
    places = [(page.verdict, page.tables), *((s.sentences, s.tables) for s in page.sections)]
    for sentences, tables in places:
        cells = [text for table in tables for row in table.rows for text in row.values()]
        shown = {value for text in cells for value in values_in(text)}
        for sentence in sentences:
            for said in values_in(sentence):
                # A limit may be put as "under 0.4".
                limit = re.sub("^(under|over) ", "", said)
                if limit not in allowed(sentence) and not any(is_same(said, v) for v in shown):
                    yield f"{said} is in no table: {sentence}"


def quotations(page):
    """Each span that is said, with the cells that it must span."""
    for words, (caption, column, labels) in QUOTED.items():
        for said in page.said(words.replace("#", SPAN)):
            rows = [row for row in page.rows(caption) if labels.items() <= row.items()]
            found = [values_in(row[column]) for row in rows]
            # A share may stand beside a count.
            like = [[v for v in own if ("%" in v) == ("%" in said)] for own in found]
            yield words, said, [own[0] for own in like if own]


def misquoted(page):
    for words, said, cells in quotations(page):
        if not (cells and _spans(said.split(" to "), cells)):
            yield f"“{words}” says {said}, and its table {cells}"


def _spans(ends, cells):
    """Its ends are cells, they are in order, and no plain cell lies beyond them."""
    least = 0 if ends[0].startswith("under") else figure_of(ends[0]) - _error(ends[0])
    most = 100 if ends[-1].startswith("over") else figure_of(ends[-1]) + _error(ends[-1])
    plain = [figure_of(cell) for cell in cells if not cell.startswith(("under", "over"))]
    return (
        all(any(is_same(end, cell) for cell in cells) for end in ends)
        and figure_of(ends[0]) <= figure_of(ends[-1])
        and all(least <= value <= most for value in plain)
    )


def marks_with_cells(page):
    """Each mark that has a cell of a table, with that cell."""
    for figure in page.figures:
        for title, (caption, column, fixed) in DRAWN.items():
            for mark in figure.records * figure.description.startswith(title):
                names = {mark[key].removesuffix(" speed") for key in ("panel", "series", "label")}
                if "With follow-up children" in names:  # the table has the conclusive alone
                    continue
                for table in (one for one in page.tables if caption in one.caption):
                    group = table.caption.partition(": ")[2].rstrip(".")
                    if caption == "Posterior means" and group not in names:
                        continue
                    for row in table.rows:
                        if {row[label] for label in table.labels} <= {*names, *fixed}:
                            for heading in {column} if column else names & {*row} - {*table.labels}:
                                yield title, mark, row[heading]


def misdrawn(page):
    pairs = [(f.description, m, m["text"]) for f in page.figures for m in f.records if "text" in m]
    for title, mark, cell in [*pairs, *marks_with_cells(page)]:
        printed = values_in(cell)
        if "%" in mark.get("text", "") and "%)" in cell:  # the share beside the count
            printed = printed[1:]
        drawn = [mark[key] for key in ("value", "lower", "upper") if key in mark]
        if math.isnan(mark["value"]) or cell.startswith("over") or "(over" in cell:
            continue  # not drawn, or drawn where its bound allows
        if not printed or not all(
            abs(value - figure_of(text)) <= _error(text) and "fewer" not in text
            for value, text in zip(drawn, printed, strict=False)
        ):
            yield f"{title} draws {mark}, and prints {cell}"
