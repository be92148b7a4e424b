"""Whether the estimates rise with teachers' ratings."""

import pandas as pd

from rt_platform.reports import aggregates, cells, marks, names, rounding
from rt_platform.reports.blocks import Blocks, Figure, Table
from rt_platform.reports.charts import Chart
from rt_platform.reports.outcome_packs import packs
from rt_platform.reports.outcome_packs.decisions import DECISIONS
from rt_platform.reports.outcome_packs.distributions import ATTAINMENT, BOX_KEY
from rt_platform.reports.section import Results, Section, for_each


def _by_rating(children: pd.DataFrame) -> Figure:
    rated = packs.by_level_and_pack(children)
    boxes = aggregates.quantiles(rated.assign(label=rated["rating"]), "eta_z")
    if len(boxes):
        boxes["panel"] = pd.Categorical(boxes["panel"], ordered=True)
    return Figure(
        "Estimated attainment by teacher's rating",
        f"The boxes should climb from left to right. {BOX_KEY} A box is flat where most children "
        "have only the rating.",
        Chart(
            marks.BOXES,
            packs.in_pack_order(boxes.astype({"label": str})),
            "Rating (1 is lowest)",
            ATTAINMENT,
        ),
    )


def _compose(results: Results) -> Blocks:
    children = packs.both(results).dropna(subset="rating")
    if children.empty:
        yield "No child in the packs has a teacher's rating."
        return
    yield (
        "Ratings are one of the model's inputs, so agreement here shows that it behaves sensibly. "
        "It is no independent test."
    )
    yield _by_rating(children)
    coherence = packs.both(results, ".coherence")
    yield Table(
        "Spearman's correlation of the rating with the estimates.",
        ["Pack"],
        ["Rated children", "With attainment", "With the probability of being below P25"],
        [
            [
                *(f"Pack {row.pack}", cells.count(row.n)),
                *(cells.number(rho) for rho in (row.rho_eta_z, row.rho_p_below_p25)),
            ]
            for row in coherence[rounding.is_enough(coherence["n"])].itertuples()
        ],
        export=packs.exports(".coherence", coherence["pack"]),
    )
    yield Table(
        "What Pack B says of a child who has only a rating.",
        ["Year level", "Rating"],
        ["Attainment (PAT points)", "Standard error", "Probability below P25"],
        [
            [
                *(names.level(row.year_level), f"Rated {row.rating}"),
                *(cells.number(value, 1) for value in (row.eta_hat, row.eta_se)),
                *(cells.percent(row.p_below_p25), DECISIONS[row.decision]),
            ]
            for row in results["outcome_pack_b.by_rating"].itertuples()
        ],
        remarks=["Decision"],
        note="These come from the model, whether or not any child has the rating.",
        export="outcome_pack_b.by_rating",
    )


SECTION = Section(
    "Agreement with teachers' ratings",
    _compose,
    (
        *packs.CHILDREN,
        *for_each("outcome_pack_{}.coherence", packs.SUFFIXES),
        *for_each("outcome_pack_{}.by_rating", ["b"]),
    ),
)
