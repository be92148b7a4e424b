"""Posterior predictive checks and prior sensitivity."""

import pandas as pd

from rt_platform.models import MODELS
from rt_platform.reports import cells, fits, marks, names, rounding
from rt_platform.reports.blocks import Blocks, Figure, Finding, Table, open_question
from rt_platform.reports.charts import Chart
from rt_platform.reports.response_times.diagnostics import FITTED
from rt_platform.reports.section import Results, Section, for_each, in_order

CANDIDATES = ("j2b", "j1", "t1c", "t1b")  # the first that has checks is drawn
_COLUMNS = (
    *("level", "family", "statistic", "n", "observed"),
    *("replicated", "lower", "upper", "passed"),
)


def predictive_figure(checks: pd.DataFrame, model: str) -> Figure:
    rows = checks[checks["level"] == "family"]
    rows = in_order(rows, statistic=names.STATISTICS, group=None, family=None)
    # A replicate may have none of a rare kind, and then its gap is the observed count itself.
    observed = rounding.rates(rows["observed"], rows["n"])
    points = 100 * rows[["replicated", "lower", "upper"]].sub(observed, axis="index")
    data = points.rename(columns={"replicated": "value"}).assign(
        panel=rows["group"],
        series=rows["family"].map(names.words),
        label=rows["statistic"].map(names.STATISTICS),
    )
    return Figure(
        f"Data simulated from {names.model(model)}, against the observed data",
        "A line spans the replicates' interval. Right of the dashed zero the model expects too "
        "many. A line may miss zero by a little without failing, so go by the table."
        + " The data are rounded here, and a share of ten or fewer is not drawn."
        * (not rounding.is_exact()),
        Chart(marks.INTERVALS, data, "Model less data (points)", "Statistic", reference=0),
    )


def _compose(results: Results) -> Blocks:
    rules = results.policy.model_checks
    yield (
        f"Each model simulates {rules.predictive.replicates:,} data sets, rounded and capped like "
        "the observed one. A family's statistic fails if its value lies outside the middle "
        f"{100 * rules.predictive.interval:g}% of them, and more than "
        f"{100 * rules.predictive.tolerance:g} points from their mean."
    )
    checks = results.stacked("predictive_checks_{}", "model", MODELS)
    drawn = [model for model in CANDIDATES if (checks["model"] == model).any()]
    if drawn:
        yield predictive_figure(checks[checks["model"] == drawn[0]], drawn[0])
    yield _predictive_table(checks)
    yield from _predictive_finding(checks[checks["level"] == "family"])
    sensitivity = results.stacked("prior_sensitivity_{}", "model", FITTED)
    yield fits.sensitivity_table(sensitivity, "Year level", rules.prior_sensitivity_threshold)


def _predictive_table(checks: pd.DataFrame) -> Table:
    rows = []
    for (group, model), own in checks.groupby(["group", "model"], sort=False):
        passed = own.groupby("level")["passed"].mean().reindex(["family", "probe", "item"])
        failed = own[(own["level"] == "family") & ~own["passed"]]
        faults = "; ".join(
            f"{names.STATISTICS[statistic]} ({cells.listed(of['family']).replace('_', ' ')})"
            for statistic, of in failed.groupby("statistic")
        )
        verdict = faults or cells.Cell("None", tone="good")
        rows.append([group, names.model(model), *passed.map(cells.percent), verdict])
    return Table(
        "Predictive checks passed, at each level.",
        ["Year level", "Model"],
        ["Family", "Probe", "Item"],
        rows,
        remarks=["Family statistics that fail"],
        note="Only family statistics judge a model: of many items, some fail by chance.",
    )


def _predictive_finding(families: pd.DataFrame) -> Blocks:
    failed = families[~families["passed"]]
    if len(failed):
        models = in_order(failed, model=MODELS)["model"].map(names.model)
        who = (
            "every model"
            if models.nunique() == families["model"].nunique()
            else cells.listed(models)
        )
        commonest = failed["statistic"].value_counts().index[:2].map(names.STATISTICS)
        sound = set(families["model"]) - set(failed["model"])
        passing = cells.listed(names.model(model) for model in MODELS if model in sound)
        yield open_question(
            f"That {'all ' * bool(sound)}the models reproduce the data.",
            f"A predictive check fails for {who}, chiefly on "
            f"{cells.listed(f'the {names.inline(name)}' for name in commonest)}."
            + f" None fails for {passing}."
            * bool(sound),
        )
    elif len(families):
        yield Finding(
            "The models reproduce the data.",
            "Every family passes every predictive check.",
            of_all=True,
        )


SECTION = Section(
    "Predictive checks and priors",
    _compose,
    (
        *for_each("predictive_checks_{}", MODELS, *_COLUMNS),
        *for_each("prior_sensitivity_{}", FITTED, "parameter", "sensitivity", "passed"),
    ),
)
