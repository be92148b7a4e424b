"""The items that someone should read again: for a wrong key, or for bias."""

import pandas as pd

from rt_platform.analysis.screener.item_tables import NEGLIGIBLE, WRONG_KEY
from rt_platform.analysis.screener.items import LEAST_CHILDREN
from rt_platform.reports import cells, names
from rt_platform.reports.blocks import Blocks, Finding, Table, open_question
from rt_platform.reports.screener import figures
from rt_platform.reports.section import Results, Section, tolerant

ITEM = ["group", "probe", "item_id"]


def _how_many(rows: pd.DataFrame) -> str:
    n = len(rows[ITEM].drop_duplicates())
    return f"{n:,} item{'s' * (n != 1)}"


def _by_probe(items: pd.DataFrame) -> Table:
    return Table(
        "Each probe's items, over the year.",
        ["Year level", "Probe"],
        ["Items", "Median share right", "Median correlation", "Infit", "Flagged"],
        [
            [
                *(str(group), str(probe), str(own["item_id"].nunique())),
                cells.share(own["p_correct"].median(), own["n"].median()),
                *(cells.number(own["r_rest"].median()), cells.span(own["infit"])),
                str(own.dropna(subset="flag")["item_id"].nunique()),
            ]
            for (group, probe), own in items.groupby(["group", "probe"])
        ],
        note=f"Items that at least {LEAST_CHILDREN} children reached in a term. "
        "The correlation is with the child's accuracy on their other items. An infit "
        "of 1 is as the model expects, and one over 1.3 marks a noisy item.",
        export="item_analysis",
    )


def _keys(items: pd.DataFrame) -> Blocks:
    wrong = items[items["flag"] == WRONG_KEY]
    if wrong.empty:
        yield f"Of {_how_many(items)}, none looks wrongly keyed."
        return
    yield Table(
        "Items whose answer key may be wrong.",
        ["Year level", "Probe", "Item", "Term"],
        ["Children", "Correlation"],
        [
            [
                *(row.group, row.probe, row.item_id, names.term(row.term)),
                *(cells.count(row.n), cells.number(row.r_rest)),
            ]
            for row in wrong.sort_values([*ITEM, "term"]).itertuples()
        ],
        note="Abler children do worse on these, or hardly anyone is marked right.",
        export="item_analysis",
    )
    yield Finding(
        f"The answer key of {_how_many(wrong)} may be wrong.",
        f"Check it, as the scores of {figures.places(wrong)} include it.",
    )


def _bias(dif: pd.DataFrame, groupings: pd.DataFrame) -> Blocks:
    for (grouping, reason), own in groupings.groupby(["grouping", "reason"]):
        yield f"Bias by {grouping} was not judged in {cells.listed(own['group'])}. {reason}"
    if groupings.empty:
        yield "Item bias was not judged: the policy names no subgroups, under responses.subgroups."
    if dif.empty:
        return
    biased = dif[dif["size"] != NEGLIGIBLE]
    if biased.empty:
        yield (
            f"Of {_how_many(dif)} compared by {cells.listed(dif['grouping'])}, none is clearly "
            "harder for one subgroup than for another at like achievement. Only a large "
            "difference can show on an item that few children reach."
        )
        return
    yield Table(
        "Items that differ between subgroups, at like achievement.",
        ["Year level", "Probe", "Item", "Subgroup"],
        ["Delta"],
        [
            [
                *(row.group, row.probe, row.item_id),
                f"{names.words(row.grouping)}: {row.subgroup}",
                cells.estimate(row.delta, row.delta_lower, row.delta_upper, 1),
                f"{names.words(row.size)}: {'harder' if row.delta < 0 else 'easier'} for them "
                f"than for {row.reference}",
            ]
            for row in biased.itertuples()
        ],
        remarks=["Size"],
        note="Mantel-Haenszel delta, with its 95% interval: moderate from 1, and large from 1.5.",
        export="item_analysis.dif",
    )
    yield Finding(
        f"There may be bias in {_how_many(biased)}.",
        f"Children of like achievement do differently by {cells.listed(biased['grouping'])}. "
        "Have someone read each such item before it is used again.",
    )


def _compose(results: Results) -> Blocks:
    items = figures.of_the_year(results, "item_analysis")
    items = items[items["n"] >= LEAST_CHILDREN]
    yield "Each item is judged only on the children who reached it."
    if items.empty:
        yield open_question("That the items are sound.", "Too few children reached any of them.")
        return
    yield _by_probe(items)
    yield from _keys(items)
    dif, groupings = (
        figures.of_the_year(results, f"item_analysis.{part}") for part in ("dif", "groupings")
    )
    yield from _bias(dif, groupings)


SECTION = Section(
    "Items",
    _compose,
    tuple(tolerant(f"item_analysis{part}") for part in ("", ".dif", ".groupings")),
)
