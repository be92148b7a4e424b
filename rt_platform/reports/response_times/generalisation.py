"""Which model predicts new children best, and whether T1c holds in a term that it never saw."""

import pandas as pd

from rt_platform.models import MODELS
from rt_platform.reports import cells, names, rounding
from rt_platform.reports.blocks import Blocks, Finding, Table
from rt_platform.reports.cells import Cell
from rt_platform.reports.response_times.speeds import ALIKE
from rt_platform.reports.section import Results, Section, in_order, tolerant


def _with_error(value: float, error: float) -> Cell:
    return Cell(cells.number(value, 0), f"(± {cells.number(error, 0)})" if error else "")


def _comparison(results: Results) -> Blocks:
    yield (
        "Each model is scored on how well it would predict the times and answers of new children. "
        "The score is an expected log density: only differences matter, and higher is better. The "
        "preferred model is the simplest that is not clearly behind the best."
    )
    models = in_order(results["model_comparison"], group=None, model=MODELS)
    yield Table(
        "The models' predictions of new children.",
        ["Year level", "Model"],
        ["Sittings", "Gain over the simplest", "Behind the best"],
        [
            [
                row.group,
                Cell(names.model(row.model), tone="strong" if row.preferred else ""),
                cells.count(row.n),
                *(_with_error(row.gain, row.gain_se), _with_error(row.behind, row.behind_se)),
            ]
            for row in models.itertuples()
        ],
        note="The preferred model is in bold. Brackets hold one standard error.",
        export="model_comparison",
    )
    if len(preferred := models[models["preferred"]]):
        where = preferred.groupby("model", sort=False)["group"].agg(cells.listed)
        which = "; ".join(f"{names.model(model)} in {groups}" for model, groups in where.items())
        yield Finding(
            f"The preferred model is {which}.",
            "No other predicts new children clearly better. That alone meets no evidence gate.",
        )


def _temporal(results: Results) -> Blocks:
    yield (
        "Each term in turn is left out of the fit, and then scored from the other terms' "
        "calibration and thresholds, as a new term would be. The table sets those results against "
        "the full fit's."
    )
    terms = in_order(results["temporal_generalisation"], group=None, term=None, family=None)
    terms = terms.assign(
        **terms[["correlation", "mean_abs_shift"]].where(
            pd.Series(rounding.is_enough(terms["n_scored"]), terms.index), axis="index"
        )
    )
    yield Table(
        "Each term, scored from the others.",
        ["Year level", "Term", "Family"],
        [
            *("Sittings scored", "Correlation of speeds", "Mean shift (log seconds)"),
            *("Rapid flags that change", "Profiles that change"),
        ],
        [
            [
                *(row.group, names.term(row.term), names.words(row.family)),
                cells.count(row.n_scored, row.n),
                *(cells.number(value, 3) for value in (row.correlation, row.mean_abs_shift)),
                cells.share(row.flag_changed, row.n),
                cells.share(row.profile_changed, row.n_scored),
            ]
            for row in terms.itertuples()
        ],
        note="A sitting cannot be scored if the other terms did not have its items.",
        export="temporal_generalisation",
    )
    if len(r := terms["correlation"].dropna()):
        holds = bool(r.min() >= ALIKE)
        unscored = " Some families could not be scored in some terms." * (len(r) < len(terms))
        yield Finding(
            f"{'A' if holds else 'That a'} calibration carries over to another term.",
            f"Speeds scored from the other terms correlate {cells.span(r)} with the full fit's."
            + unscored,
            established=holds,
            of_all=True,
        )


SECTIONS = (
    Section("Which model predicts best", _comparison, (tolerant("model_comparison"),)),
    Section("A term scored from the others", _temporal, (tolerant("temporal_generalisation"),)),
)
