"""What counts as truly below P25, and why the provider's percentile will not always do."""

import pandas as pd

from rt_platform.outcomes.tables.anchor import (
    FROM_PERCENTILE,
    IMPOSSIBLE_PAIR,
    NO_PERCENTILE,
    OFF_DATE,
    UNTRUSTED_FRAME,
    WITH_OWN_PAT,
)
from rt_platform.reports import aggregates, cells, marks, names, rounding
from rt_platform.reports.blocks import Blocks, Figure, Table, open_question
from rt_platform.reports.charts import Chart
from rt_platform.reports.outcome_packs import packs
from rt_platform.reports.outcome_packs.comparison import DOT_KEY
from rt_platform.reports.section import Results, Section, tolerant

SOURCES = {
    FROM_PERCENTILE: "The provider's percentile",
    UNTRUSTED_FRAME: "Scale score: percentiles are not trusted in this frame",
    NO_PERCENTILE: "Scale score: no percentile was given",
    IMPOSSIBLE_PAIR: "Scale score: the percentile is impossible",
    OFF_DATE: "Scale score: the date of the sitting would decide",
}


def pairs_figure(pairs: pd.DataFrame) -> Figure | None:
    if pairs.empty:
        return None
    named = pairs.assign(panel=pairs["year_level"].map(names.level), series=pairs["pat_type"])
    records = named.loc[named.index.repeat(named["n_records"])]
    # The decimals of a mean of whole numbers would tell how many there are.
    dots = aggregates.dots(records, "scale_score", "percentile", "expected_percentile").round()
    return Figure(
        "PAT scale score against the provider's percentile",
        "Sound percentiles rise smoothly with the score. A dip, or a long line, shows like scores "
        f"given unlike percentiles. The dashed line is P25. {DOT_KEY}",
        Chart(
            marks.POINTS,
            dots,
            "PAT scale score",
            "Provider's percentile",
            y_limits=(0, 102),
            reference=25,
        ),
    )


def _compose(results: Results) -> Blocks:
    yield (
        "The benchmark needs to know who is truly below P25. A frame is one PAT type in one year "
        "level. The provider's percentile decides only in a frame that the policy trusts, and only "
        f"within {results.policy.outcomes.anchor_truth.max_residual:g} points of the frame's own "
        "curve. Elsewhere the scale score is carried to the end of the year, and compared with the "
        "national norm."
    )
    yield pairs_figure(results["anchor_truth.pairs"])
    frames = results["anchor_truth.frames"]
    yield Table(
        "The anchor-truth policy, frame by frame.",
        ["PAT type", "Year level", "Truth comes from"],
        ["Records", "Impossible percentiles"],
        [
            [
                *(row.pat_type, names.level(row.year_level)),
                "Percentile" if row.trusted else "Scale score",
                cells.count(row.n_records),
                cells.share(row.share_impossible, row.n_pairs),
            ]
            for row in frames[rounding.is_enough(frames["n_records"])].itertuples()
        ],
        note=cells.unlisted("frame"),
        export="anchor_truth.frames",
    )
    if len(results["anchor_truth.provenance"]):
        yield _provenance(results)
    faulty = frames[frames["n_impossible"] > 0]
    if len(faulty) and rounding.is_enough(faulty["n_impossible"].sum()):
        types = f" They are of {cells.listed(faulty['pat_type'])}." * rounding.is_exact()
        yield open_question(
            "That the provider's percentiles are all sound.",
            f"In {cells.count(faulty['n_impossible'].sum())} records, the percentile does not fit "
            f"the scale score.{types}",
        )


def _provenance(results: Results) -> Table:
    counts = results["anchor_truth.provenance"].set_index("truth_source")["n"]
    judged = results["anchor_benchmark.provenance"]
    judged = judged[(judged["pack"] == "B") & (judged["scoring"] == WITH_OWN_PAT)]
    conclusive = {"B": judged.set_index("truth_source")["n"]} if len(judged) else {}
    return Table(
        "What decided each child's truth.",
        ["Source of truth"],
        ["Children with PAT", *["Conclusive in Pack B"] * len(conclusive)],
        packs.side_by_side({"": counts, **conclusive}, SOURCES),
        export="anchor_truth.provenance" + " anchor_benchmark.provenance" * len(conclusive),
    )


SECTION = Section(
    "Anchor truth",
    _compose,
    (
        tolerant("anchor_truth.pairs"),
        tolerant("anchor_truth.frames"),
        tolerant("anchor_truth.provenance", "truth_source", "n"),
        tolerant("anchor_benchmark.provenance", "pack", "scoring", "truth_source", "n"),
    ),
)
