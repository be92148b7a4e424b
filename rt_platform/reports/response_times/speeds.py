"""The speed-only models, T1b and T1c."""

import pandas as pd

from rt_platform.models import MODELS, POOLED
from rt_platform.reports import cells, fits, names
from rt_platform.reports.blocks import Blocks, Finding, Subheading, Table, open_question
from rt_platform.reports.response_times import correlations
from rt_platform.reports.response_times.correlations import MEASURES, SITTING, against
from rt_platform.reports.section import Results, Section, for_each

SPEED_ONLY = [name for name, model in MODELS.items() if not model.joint]
FIXED_EFFECTS = f"t1_fe:{POOLED}"
# Correlations from here up are read as one measure twice; that is 81% of variance shared.
ALIKE = 0.9
# From here up, speed shares a quarter of its variance with how much of the probe was done.
ENTANGLED = 0.5


def _compose(results: Results) -> Blocks:
    yield (
        "These models estimate how fast each child works, allowing for the time that each item "
        "takes. T1b gives a child one speed, and T1c one for each task family. A higher speed "
        "means faster answers. Speeds are set beside two achievement scores that read no time: "
        "M0, the raw score behind the live bands, and A2, an item-response score that ignores "
        "unreached items."
    )
    found = correlations.stored(results)
    yield from _pooled(found[found["model"] == "t1b"])
    yield from _by_family(found[found["model"] == "t1c"])
    yield correlations.figure(found, "t1c")
    if len(estimates := results.stacked("fit_{}", "model", SPEED_ONLY)):
        yield Subheading("Estimates")
        yield from fits.parameter_tables(estimates)


def _finely(correlation: float) -> str:
    return cells.number(correlation, 3)


def _pooled(t1b: pd.DataFrame) -> Blocks:
    measures = (FIXED_EFFECTS, "m0", "a2")
    yield Table(
        "Pooled speed (T1b): correlations.",
        ["Year level"],
        ["Sittings", "Fixed-effects speed", MEASURES["m0"], MEASURES["a2"]],
        [
            [group, cells.count(rows["n"].max()), *against(rows, measures)]
            for group, rows in t1b.groupby("group")
        ],
        note=f"{SITTING} Fixed-effects speed is a least-squares estimate with no priors. These "
        "correlations describe this sample, and say nothing of cause.",
        export="speed_comparisons achievement_comparisons",
    )
    r = dict(list(correlations.shown(t1b).groupby("against")["correlation"]))
    if FIXED_EFFECTS in r:
        agree = r[FIXED_EFFECTS].min() >= ALIKE
        yield Finding(
            "Two methods agree on who is fast."
            if agree
            else "That speed is the same by any method.",
            f"Modelled and least-squares speeds correlate {cells.span(r[FIXED_EFFECTS], _finely)}.",
            established=agree,
        )
    if "a2" in r:
        distinct = r["a2"].abs().max() < ALIKE
        yield Finding(
            "Speed is not achievement." if distinct else "That speed is distinct from achievement.",
            f"Their correlation is {cells.span(r['a2'])}.",
            established=distinct,
        )


def _by_family(t1c: pd.DataFrame) -> Blocks:
    measures = ("m0", "valid_rate", "trailing_rate")
    yield Table(
        "Family speeds (T1c): correlations.",
        ["Year level", "Family"],
        ["Sittings", "Pooled speed", *(MEASURES[measure] for measure in measures)],
        [
            [
                *(group, names.words(family), cells.count(rows["n"].max())),
                *against(rows, (f"t1b:{POOLED}", *measures)),
            ]
            for (group, family), rows in t1c.groupby(["group", "trait"])
        ],
        note="The valid rate is the share of offered items that were scored, and the trailing "
        "rate is the share never reached.",
        export="speed_comparisons achievement_comparisons",
    )
    pairs = correlations.shown(t1c[t1c["comparison"] == "family_vs_family"])
    yield Table(
        "One family's speed against another's (T1c).",
        ["Year level", "Families"],
        ["Sittings", "Correlation"],
        [
            [
                row.group,
                names.words(f"{row.trait} and {row.against.partition(':')[2]}"),
                cells.count(row.n),
                cells.estimate(row.correlation, row.lower, row.upper),
            ]
            for row in pairs.itertuples()
        ],
        note="Error in each estimate lowers these. The joint models estimate them free of it.",
        export="speed_comparisons",
    )
    trailing = correlations.shown(t1c[t1c["against"] == "trailing_rate"])["correlation"]
    if trailing.abs().max() >= ENTANGLED:
        yield open_question(
            "That speed is fluency alone.",
            f"It correlates {cells.span(trailing)} with the share of items never reached.",
        )


SECTION = Section(
    "Speed-only models",
    _compose,
    (*correlations.READS, *for_each("fit_{}", SPEED_ONLY, *fits.ESTIMATE_COLUMNS)),
)
