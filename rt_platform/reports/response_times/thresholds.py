"""The distribution of times, the rapid thresholds, and accuracy on either side of them."""

import pandas as pd

from rt_platform.reports import cells, marks, names, rounding
from rt_platform.reports.blocks import Blocks, Figure, Finding, Notice, Table, open_question
from rt_platform.reports.cells import Cell
from rt_platform.reports.charts import Chart
from rt_platform.reports.section import Results, Section, in_order, tolerant

SHARE_DRAWN = 0.99


def distribution_figure(bins: pd.DataFrame, families: pd.DataFrame) -> Figure | None:
    if bins.empty:
        return None
    bins = bins.assign(
        panel=names.panels(bins), series="", start=bins["rt_from"], end=bins["rt_to"]
    )
    bins = bins.assign(**marks.binned(bins["n"], bins["end"] - bins["start"]))
    by_end = bins.groupby("end")["n"].sum().cumsum()
    longest = by_end.index[by_end >= SHARE_DRAWN * by_end.max()][0]
    cuts = dict(zip(names.panels(families), families["family_p05_rt"], strict=True))
    return Figure(
        "Recorded times, with each family's rapid threshold",
        "The dashed line is the family's 5th percentile. A bar holds the times up to its right "
        f"edge, and up to 1% of times lie off the scale. {marks.BIN_KEY}",
        Chart(
            marks.HISTOGRAM,
            bins,
            "Recorded time (seconds)",
            "Answers per second of the scale",
            x_limits=(0, longest),
            guides={panel: [cut] for panel, cut in cuts.items()},
        ),
    )


def accuracy_figure(bands: pd.DataFrame) -> Figure | None:
    if bands.empty:
        return None
    bands = in_order(bands, rt_from=None, group=None, family=None)
    ends = bands["rt_to"].map("≤{:g}".format)
    data = bands.assign(
        **marks.rated(bands["accuracy"], bands["n_students"], bands["q025"], bands["q975"]),
        panel=bands["group"],
        series=bands["family"].map(names.words),
        label=ends.where(bands["rt_to"].notna(), bands["rt_from"].map(">{:g}".format)),
    )
    return Figure(
        "Accuracy by time band",
        "A fall on the left is the mark of guessing. It tests the flags and never defines them. "
        "A band is left blank if too few children answered in it.",
        Chart(marks.TREND, data, "Time band (seconds)", "Correct (%)", y_limits=(0, 102)),
    )


def _compose(results: Results) -> Blocks:
    yield (
        "The J2b flag marks an answer as rapid when it is no slower than the 5th percentile of "
        "both its item and its family. The legacy flag marks every answer given within "
        f"{results.policy.rapid.legacy_cut_sec:g} seconds, and is kept for comparison."
    )
    families = results["item_p05_thresholds.families"]
    yield distribution_figure(results["item_p05_thresholds.distribution"], families)
    yield _thresholds(families, results["item_p05_thresholds"])
    if len(tied := families[families["tie_sensitive"]]):
        yield Notice(
            "A threshold is unsteady.",
            f"For {cells.listed(names.families(tied))}, the 4th and 6th percentiles are a second "
            "or more apart, so a like sample could flag a very different share.",
        )
    yield _by_term(results["item_p05_thresholds.by_term"])
    yield accuracy_figure(results["accuracy_by_time_band"])
    yield from _by_flag(results["accuracy_by_time_band.flags"])


def _thresholds(families: pd.DataFrame, items: pd.DataFrame) -> Table:
    # A thin item's percentile is one child's time.
    by_family = dict(
        list(items[rounding.is_enough(items["n"])].groupby(["group", "family"])["threshold"])
    )
    rows = [
        [
            row.group,
            names.words(row.family),
            cells.count(row.n),
            cells.number(row.family_p05_rt, 1),
            cells.span(
                by_family.get((row.group, row.family), pd.Series()), lambda s: cells.number(s, 1)
            ),
            *(
                cells.share(share, row.n, 1)
                for share in (row.flagged_rate, row.flagged_rate_lower, row.flagged_rate_upper)
            ),
        ]
        for row in families.itertuples()
    ]
    return Table(
        "Rapid thresholds, and the share of answers that they flag.",
        ["Year level", "Family"],
        [
            *("Clean rows", "Family threshold (s)", "Item thresholds (s)"),
            *("Flagged", "At the 4th percentile", "At the 6th percentile"),
        ],
        rows,
        note="Tied times raise the share from 5%, and taking the lesser threshold lowers it.",
        export="item_p05_thresholds.families item_p05_thresholds",
    )


def _by_term(rates: pd.DataFrame) -> Table:
    terms = sorted(rates["term"].unique())
    rows = []
    for (group, family), own in rates.groupby(["group", "family"]):
        shares = {row.term: cells.share(row.flagged_rate, row.n, 1) for row in own.itertuples()}
        rows.append([group, names.words(family), *(shares.get(t, cells.BLANK) for t in terms)])
    return Table(
        "Answers flagged by J2b, by term.",
        ["Year level", "Family"],
        [names.term(term) for term in terms],
        rows if len(terms) > 1 else [],
        note="One set of thresholds serves all terms, so the share rises as children speed up.",
        export="item_p05_thresholds.by_term",
    )


def _accuracy(rows: pd.DataFrame) -> Cell:
    if rows.empty:
        return cells.share(None, 0)
    (row,) = rows.itertuples()
    return cells.rate(row.accuracy, row.q025, row.q975, row.n_students)


def _by_flag(flags: pd.DataFrame) -> Blocks:
    sides = (("rapid_j2b", True), ("rapid_j2b", False), ("rapid_j2a", True))
    yield Table(
        "Accuracy of flagged answers.",
        ["Year level", "Family"],
        ["Flagged by J2b", "Not flagged by J2b", "Flagged by the legacy rule"],
        [
            [
                group,
                names.words(family),
                *(_accuracy(own[(own["flag"] == f) & (own["flagged"] == on)]) for f, on in sides),
            ]
            for (group, family), own in flags.groupby(["group", "family"])
        ],
        note="The intervals allow for answers that come from the same child.",
        export="accuracy_by_time_band.flags",
    )
    j2b = flags[(flags["flag"] == "rapid_j2b") & pd.notna(rounding.bases(flags["n_students"]))]
    both = j2b[j2b["flagged"]].merge(j2b[~j2b["flagged"]], on=["group", "family"])
    lower = both["q975_x"] < both["q025_y"]
    if len(clear := both[lower]):
        where = "" if lower.all() else f" This holds in {len(clear)} of {len(both)} comparisons."
        flagged, others = (
            cells.share_span(clear[f"accuracy_{side}"], clear[f"n_students_{side}"])
            for side in "xy"
        )
        yield Finding(
            "Rapid answers are less often right.",
            f"Of those flagged, {flagged} are correct, against {others} of the rest.{where}",
        )
    if len(unclear := both[~lower]):
        yield open_question(
            "That a rapid answer is a guess.",
            f"In {cells.listed(names.families(unclear))}, flagged answers are not clearly less "
            "accurate.",
        )


SECTION = Section(
    "Times and rapid answers",
    _compose,
    (
        tolerant("item_p05_thresholds", "family", "n", "threshold"),
        tolerant("item_p05_thresholds.families"),
        tolerant("item_p05_thresholds.by_term"),
        tolerant("item_p05_thresholds.distribution"),
        tolerant("accuracy_by_time_band"),
        tolerant("accuracy_by_time_band.flags"),
    ),
)
