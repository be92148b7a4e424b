"""How much the treatment of unreached items matters."""

import pandas as pd

from rt_platform.achievement.not_reached.tables import COUNTS_ONLY
from rt_platform.reports import cells, marks, names, rounding
from rt_platform.reports.blocks import Blocks, Figure, Table, open_question
from rt_platform.reports.charts import Chart
from rt_platform.reports.section import Results, Section, in_order, tolerant

ALTERNATIVES = {"latent_regression": "Latent regression", "imputation": "Scored as wrong"}


def reach_figure(probes: pd.DataFrame) -> Figure:
    rows = probes[(rounding.is_enough(probes["n_students"])) & probes["trailing_rate"].notna()]
    data = rows.assign(
        panel=rows["year_level"].map(names.level),
        series=rows["term"].map(names.term),
        label=rows["probe"],
        **marks.rated(rows["trailing_rate"], rows["n_students"]),
    )
    return Figure(
        "Items never reached",
        "Each bar is a share of the items offered.",
        Chart(marks.BARS, data, "Items not reached (%)", "Probe", own_scales=True),
    )


def _from_ignoring(shifts: pd.DataFrame) -> pd.DataFrame:
    """Over all probes, what each alternative does to the scores that ignore unreached items."""
    rows = shifts[shifts["from_method"] == "ignorable"]
    rows = rows.assign(shift=rows["mean_shift"] * rows["n"])
    keys = ["group", "speed_quintile", "to_method"]
    sums = rows.groupby(keys, as_index=False)[["n", "n_changed", "shift"]].sum()
    sums = sums.assign(shift=(sums["shift"] / sums["n"]).where(rounding.is_enough(sums["n"])))
    return in_order(sums, group=None, speed_quintile=None, to_method=ALTERNATIVES)


def shift_figure(shifts: pd.DataFrame) -> Figure | None:
    if shifts.empty:
        return None
    sums = _from_ignoring(shifts)
    data = sums.assign(
        panel=sums["group"],
        series=sums["to_method"].map(ALTERNATIVES),
        label=sums["speed_quintile"].map(names.FIFTHS),
        value=sums["shift"],
    )
    return Figure(
        "What each treatment of unreached items does to scores",
        "The dashed line is the score that ignores them. Below it, a treatment lowers the score.",
        Chart(marks.TREND, data, "Speed fifth", "Mean change in score (SDs)", reference=0),
    )


def _compose(results: Results) -> Blocks:
    yield (
        "Items after a child's last attempt can be ignored, used to predict the score (latent "
        "regression), or scored as wrong. None of the three is the score: they show how much the "
        "choice matters. Scoring them as wrong suits only a probe that is meant to be finished."
    )
    completion = _completion(results["not_reached_scores.probes"])
    yield completion if completion.rows else completion.note or None
    shifts = results["not_reached_shifts"]
    yield shift_figure(shifts)
    sums = _from_ignoring(shifts)
    yield Table(
        "Scores that move to another fifth when unreached items are no longer ignored.",
        ["Year level", "Speed fifth"],
        ["Scores", *ALTERNATIVES.values()],
        [
            [
                *(group, names.FIFTHS[fifth], cells.count(rows["n"].max())),
                *(cells.count(row.n_changed, row.n) for row in rows.itertuples()),
            ]
            for (group, fifth), rows in sums[sums["n"] > 0].groupby(["group", "speed_quintile"])
        ],
        note="A sitting has a score for each probe.",
        export="not_reached_shifts",
    )
    moved, scores = sums.loc[sums["to_method"] == "imputation", ["n_changed", "n"]].sum()
    if moved and (part := cells.share_of(moved, scores)) is not cells.TOO_FEW:
        yield open_question(
            "Which treatment of unreached items is right.",
            f"Scoring them as wrong moves {part} of probe scores to another fifth.",
        )


def _completion(probes: pd.DataFrame) -> Table:
    return Table(
        "How far children get.",
        ["Year level", "Probe", "Term"],
        ["Children", "Finished the probe", "Items not reached"],
        [
            [
                *(row.group, row.probe, names.term(row.term), cells.count(row.n_students)),
                cells.share(row.completion_rate, row.n_students),
                cells.share(row.trailing_rate, row.n_students),
            ]
            for row in in_order(probes, group=None, probe=None, term=None).itertuples()
            if pd.notna(row.trailing_rate) or pd.isna(row.counts_only)
        ],
        note=" ".join(
            f"No not-reached scores for {cells.listed(rows['probe'])}: "
            f"{COUNTS_ONLY[reason].replace('`items`', 'item count').replace('`', '')}."
            for reason, rows in probes.groupby("counts_only")
        ),
        export="not_reached_scores.probes",
    )


SECTION = Section(
    "Items not reached",
    _compose,
    (tolerant("not_reached_scores.probes"), tolerant("not_reached_shifts")),
)
