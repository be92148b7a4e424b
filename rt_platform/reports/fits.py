"""Tables and figures that any fit has. Their frames carry `model`, and most a `group`."""

import pandas as pd

from rt_platform.base.policy.sampling import Diagnostics
from rt_platform.reports import cells, marks, names
from rt_platform.reports.blocks import Blocks, Figure, Finding, Notice, Table, open_question
from rt_platform.reports.cells import BLANK, Cell
from rt_platform.reports.charts import Chart

ESTIMATE_COLUMNS = ("parameter", "mean", "q025", "q975", "r_hat", "note")
# Not cpu_sec, which would change the page when nothing else had.
DIAGNOSTIC_COLUMNS = (
    *("status", "reason", "divergences"),
    *("min_ebfmi", "max_r_hat", "min_ess_bulk", "min_ess_tail"),
)
MOST_BARS = 10
STATUSES = {
    "pass": Cell("Pass", tone="good"),
    "warn": Cell("Warning", tone="bad"),
    "fail": Cell("Failed", tone="bad"),
}


def _sampled(estimates: pd.DataFrame) -> pd.DataFrame:
    """In reading order, without T1c's correlations of person means, which are no parameters."""
    rows = estimates[estimates["r_hat"].notna()]
    return rows.sort_values("parameter", key=lambda p: p.map(names.place_of), kind="stable")


def parameter_tables(estimates: pd.DataFrame) -> Blocks:
    """A table for each group, with a column for each model."""
    for group, own in estimates.groupby("group"):
        models, rows = list(own["model"].unique()), []
        for parameter, fitted in _sampled(own).groupby("parameter", sort=False):
            found = {r.model: cells.estimate(r.mean, r.q025, r.q975) for r in fitted.itertuples()}
            rows.append([names.parameter(parameter), *(found.get(m, BLANK) for m in models)])
        yield Table(
            f"Posterior means: {group}.", ["Parameter"], [names.model(m) for m in models], rows
        )
        for note, noted in _sampled(own).groupby("note"):
            title = f"{group}, {cells.listed(noted['model'].map(names.model))}."
            yield Notice(title, cells.with_rounded_counts(names.plain(str(note))))


def parameters_figure(estimates: pd.DataFrame) -> Figure:
    """One fit. Means on the PAT scale get a panel of their own, or they would dwarf the rest."""
    rows = _sampled(estimates[~estimates["parameter"].str.startswith("term_mean")])
    data = rows.assign(
        panel=["Means" if name.startswith("mu[") else "" for name in rows["parameter"]],
        series="",
        label=rows["parameter"].map(names.parameter),
    ).rename(columns={"mean": "value", "q025": "lower", "q975": "upper"})
    return Figure(
        "Parameters",
        "Lines are 95% intervals.",
        Chart(marks.INTERVALS, data, "Posterior mean and 95% interval", "", own_scales=True),
    )


def diagnostics_table(attempts: pd.DataFrame, label: str, limits: Diagnostics) -> Table:
    return Table(
        "Sampler diagnostics.",
        [label, "Model", "Status"],
        [
            *("Largest R-hat", "Least bulk ESS", "Least tail ESS"),
            *("Least E-BFMI", "Divergences"),
        ],
        [
            [
                *(row.group, names.model(row.model), STATUSES[row.status]),
                cells.number(row.max_r_hat, 3),
                *(cells.number(ess, 0) for ess in (row.min_ess_bulk, row.min_ess_tail)),
                cells.number(row.min_ebfmi),
                cells.number(row.divergences, 0),
            ]
            for row in attempts.itertuples()
        ],
        note=_gate_in_words(limits),
    )


def _gate_in_words(limits: Diagnostics) -> str:
    return (
        "R-hat near 1 means that independent chains agree, and ESS is the number of independent "
        f"draws that they are worth. A pass needs R-hat up to {limits.pass_r_hat:g}, ESS from "
        f"{limits.pass_ess:,g}, E-BFMI from {limits.min_ebfmi:g} and no divergence."
    )


def convergence(attempts: pd.DataFrame) -> Blocks:
    """The finding, and a notice for each fit that is published with a warning."""
    short = attempts[attempts["status"] != "pass"]
    for row in short[short["status"] == "warn"].itertuples():
        title = f"{names.model(row.model)} ({row.group}) is published with a warning."
        yield Notice(title, "" if pd.isna(row.reason) else names.words(names.plain(row.reason)))
    if len(short):
        fitted = (f"{names.model(row.model)} ({row.group})" for row in short.itertuples())
        yield open_question(
            "That every fit converged.", f"Short of a pass: {cells.listed(fitted)}."
        )
    elif len(attempts):
        worst = cells.number(attempts["max_r_hat"].max(), 3)
        yield Finding(
            "Every fit converged.", f"None diverged, and the largest R-hat is {worst}.", of_all=True
        )


def sensitivity_figure(sensitivity: pd.DataFrame) -> Figure:
    """One fit."""
    data = sensitivity.nlargest(MOST_BARS, "sensitivity").assign(
        panel="",
        series="",
        label=lambda rows: rows["parameter"].map(names.parameter),
        value=lambda rows: rows["sensitivity"],
        text=lambda rows: rows["sensitivity"].map(lambda value: cells.number(value, 3)),
    )
    return Figure(
        "The estimates most sensitive to the priors",
        "A longer bar is an estimate that moves more when the priors are strengthened.",
        Chart(marks.BARS, data, "Power-scaling sensitivity", "Parameter"),
    )


def sensitivity_table(sensitivity: pd.DataFrame, label: str, threshold: float) -> Table:
    return Table(
        "Sensitivity to the priors.",
        [label, "Model"],
        ["Largest sensitivity"],
        [
            [
                *(group, names.model(model), cells.number(rows["sensitivity"].max(), 3)),
                "; ".join(rows.loc[~rows["passed"], "parameter"].map(names.parameter))
                or Cell("None", tone="good"),
            ]
            for (group, model), rows in sensitivity.groupby(["group", "model"], sort=False)
        ],
        remarks=["Estimates that lean on their prior"],
        note="Each prior is made slightly stronger and weaker. An estimate leans on its prior "
        f"if its sensitivity is over {threshold:g}.",
    )
