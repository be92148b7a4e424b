"""The one figure that says most about an asset, for its page in the Dagster UI."""

from base64 import b64encode
from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd

from rt_platform.achievement.tables import BANDS
from rt_platform.base.schema.result import Stored
from rt_platform.models import MODELS
from rt_platform.outcomes.tables.columns import PACKS
from rt_platform.reports import canvas, fits, marks, tallies
from rt_platform.reports.blocks import Figure
from rt_platform.reports.data_quality import exclusions
from rt_platform.reports.names import with_group
from rt_platform.reports.outcome_packs import (
    anchor,
    benchmark,
    comparison,
    distributions,
    membership,
)
from rt_platform.reports.response_times import (
    bands,
    cohorts,
    correlations,
    gates,
    model_checks,
    not_reached,
    profiles,
    thresholds,
)
from rt_platform.reports.response_times.diagnostics import FITTED
from rt_platform.reports.screener import accuracy

# A function that makes the figure, then the tables that it takes.
Source = tuple[Callable[..., Figure | None], str, *tuple[str, ...]]


def _attainment(pack: str, children: pd.DataFrame) -> Figure:
    return distributions.attainment_figure(children.assign(pack=pack))


def _sources() -> list[Source]:
    packs = {pack: f"pack_{pack.lower()}" for pack in PACKS}
    return [
        (exclusions.reasons_figure, exclusions.LEDGER),
        (partial(tallies.spread, "raw_score", "Raw score"), "score_m0"),
        (partial(tallies.by_level, "band", "Live band", order=BANDS), "live_bands"),
        (partial(tallies.spread, "scale_score", "PAT scale score"), "pat_records"),
        (partial(tallies.by_level, "rating", "Rating"), "teacher_ratings"),
        (not_reached.reach_figure, "item_reach.probes"),
        (not_reached.reach_figure, "not_reached_scores.probes"),
        (not_reached.shift_figure, "not_reached_shifts"),
        (
            thresholds.distribution_figure,
            *("item_p05_thresholds.distribution", "item_p05_thresholds.families"),
        ),
        (thresholds.accuracy_figure, "accuracy_by_time_band"),
        *((fits.parameters_figure, f"fit_{name}") for name in (*FITTED, *packs.values())),
        *((fits.sensitivity_figure, f"prior_sensitivity_{name}") for name in FITTED),
        *(
            (partial(model_checks.predictive_figure, model=name), f"predictive_checks_{name}")
            for name in MODELS
        ),
        *((partial(correlations.figure, model="t1c"), table) for table in correlations.TABLES),
        (bands.figure, "bands_by_speed"),
        (cohorts.surface_figure, "audit_cohorts.surface"),
        (profiles.figure, "profiles.by_flag"),
        (accuracy.figure, "band_accuracy"),
        (gates.figure, "evidence_gates"),
        (membership.eligibility_figure, "outcome_eligibility.counts"),
        *((partial(_attainment, pack), f"outcome_{name}") for pack, name in packs.items()),
        (comparison.scatter_figure, "pack_comparison.students"),
        (anchor.pairs_figure, "anchor_truth.pairs"),
        (benchmark.calibration_figure, "anchor_benchmark.calibration"),
    ]


BAR_LENGTH = 30  # characters
# A term's figures are set as text, so that no school's list waits for Matplotlib.
AS_TEXT = ("clean_rt_rows", "score_m0", "live_bands", "item_reach")
SOURCES = {source[1].partition(".")[0]: source for source in _sources()}


def as_markdown(asset: str, stored: Stored) -> str | None:
    """A small figure from the asset's own tables, or None if no figure would say anything."""
    if asset not in SOURCES:
        return None
    make, *tables = SOURCES[asset]
    frames = [with_group(stored.table(table)) for table in tables]
    figure = None if frames[0].empty else make(*frames)
    if figure is None or figure.is_empty:
        return None
    if asset in AS_TEXT:
        return "\n".join(f"    {line}" for line in _text_bars(figure))  # indented, as code
    image = b64encode(canvas.png(figure.chart, figure.title)).decode()
    return f"![{asset}](data:image/png;base64,{image})"


def _text_bars(figure: Figure) -> Iterator[str]:
    bars = figure.chart.data
    if "start" in bars:
        labels = bars["start"].map("{:z.1f}".format) + bars["end"].map(" to {:z.1f}".format)
        bars = bars.assign(label=labels, **marks.counted(bars["value"].fillna(0)))
    lengths = (BAR_LENGTH * bars["value"] / bars["value"].max()).fillna(0).round().astype(int)
    width = bars["label"].str.len().max()
    yield figure.title
    for panel, rows in bars.assign(length=lengths).groupby("panel", sort=False):
        yield from ("", str(panel))
        for row in rows.itertuples():
            yield f"{' '.join(row.label.split()):<{width}} {'█' * row.length} {row.text}"
