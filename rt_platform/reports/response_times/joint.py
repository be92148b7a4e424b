"""The joint models of accuracy and time."""

import pandas as pd

from rt_platform.models import MODELS, THETA
from rt_platform.reports import cells, fits, marks, names
from rt_platform.reports.blocks import Blocks, Figure, Finding, Subheading, Table, open_question
from rt_platform.reports.charts import Chart
from rt_platform.reports.response_times import correlations
from rt_platform.reports.response_times.correlations import MEASURES, against
from rt_platform.reports.response_times.speeds import ALIKE
from rt_platform.reports.section import Results, Section, for_each

JOINT = [name for name, model in MODELS.items() if model.joint]
BEHAVIOUR = ("median_rt", "rapid_j2b_rate", "accuracy")


def _compose(results: Results) -> Blocks:
    yield (
        "The joint models estimate achievement and speed together. J0 has one speed and J1 has "
        "one for each family. J2a, J2b and J3 add to J1 the effect of a rapid flag on the chance "
        "of a right answer. J2b is the candidate; J2a, with the legacy flag, is a comparison. "
        "J4 is J2b with a more flexible distribution of times."
    )
    found = correlations.stored(results)
    yield from _behaviour(found[found["model"].isin(JOINT)])
    estimates = results.stacked("fit_{}", "model", JOINT)
    yield from _rapid_effect(estimates[estimates["parameter"] == "gamma_rapid"])
    yield from _family_speeds(estimates[estimates["model"] == "j1"])
    if len(estimates):
        yield Subheading("Estimates")
        yield from fits.parameter_tables(estimates)


def _behaviour(joint: pd.DataFrame) -> Blocks:
    is_theta = joint["trait"] == THETA
    yield Table(
        "Each joint model's achievement against the reference score, A2.",
        ["Year level", "Model"],
        ["Sittings", "Correlation with A2"],
        [
            [group, names.model(model), cells.count(rows["n"].max()), *against(rows, ["a2"])]
            for (group, model), rows in joint[is_theta].groupby(["group", "model"], sort=False)
        ],
        note="A2 uses every probe but the speed anchors, and no time. The joint models see only "
        "the timed probes.",
        export="achievement_comparisons",
    )
    speeds = joint[~is_theta].groupby(["group", "model", "trait"], sort=False)
    yield Table(
        "Each joint model's speeds against what the child did: correlations.",
        ["Year level", "Model", "Speed"],
        [MEASURES[measure] for measure in BEHAVIOUR],
        [
            [group, names.model(model), names.words(trait), *against(rows, BEHAVIOUR)]
            for (group, model, trait), rows in speeds
        ],
        note="A true speed should go with a short median time and more rapid answers.",
        export="speed_comparisons",
    )
    with_a2 = correlations.shown(joint[is_theta])["correlation"]
    if with_a2.min() < ALIKE:
        yield open_question(
            "That a joint model could replace the reference score, A2.",
            f"Their achievement estimates correlate {cells.span(with_a2)}.",
        )


def _rapid_effect(effects: pd.DataFrame) -> Blocks:
    if effects.empty:
        return
    data = effects.assign(
        panel="", series=effects["group"], label=effects["model"].map(names.model)
    )
    yield Figure(
        "The effect of a rapid flag on accuracy",
        "Left of the dashed line, a flagged answer is less likely to be right than the child's "
        "others, given the item. It is an association, and no trait of a child.",
        Chart(
            marks.INTERVALS,
            data.rename(columns={"mean": "value", "q025": "lower", "q975": "upper"}),
            "Change in the log odds of a right answer, with its 95% interval",
            "Model",
            reference=0,
        ),
    )
    j2b = effects[effects["model"] == "j2b"]
    if len(clear := j2b[j2b["q975"] < 0]):
        yield Finding(
            "Allowing for the child and item, a rapid answer is less likely to be right.",
            f"J2b puts the change in log odds at {_each(clear)}.",
        )
    if len(unclear := j2b[j2b["q975"] >= 0]):
        yield open_question(
            "That a rapid answer is less likely to be right, given the child and item.",
            f"J2b puts the change in log odds at {_each(unclear)}.",
        )


def _each(estimates: pd.DataFrame) -> str:
    return cells.listed(
        f"{cells.estimate(row.mean, row.q025, row.q975)} in {row.group}"
        for row in estimates.itertuples()
    )


def _family_speeds(j1: pd.DataFrame) -> Blocks:
    name = j1["parameter"].str
    pairs = j1[name.startswith("cor[") & ~name.startswith(f"cor[{THETA},")]
    if len(pairs):
        distinct = pairs["q975"].min() < ALIKE
        yield Finding(
            "Speed is not the same in every task family."
            if distinct
            else "That speed differs by task family.",
            f"Family speeds correlate {cells.span(pairs['mean'])} in J1.",
            established=distinct,
        )


SECTION = Section(
    "Joint models of accuracy and time",
    _compose,
    (*correlations.READS, *for_each("fit_{}", JOINT, *fits.ESTIMATE_COLUMNS)),
)
