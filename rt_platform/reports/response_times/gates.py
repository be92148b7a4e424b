"""The evidence gates: whether any model has earned a place in reporting."""

import pandas as pd

from rt_platform.analysis.evidence.tables import GATES, RELEASE
from rt_platform.analysis.evidence.verdict import MET, NO_EVIDENCE, NOT_MET
from rt_platform.analysis.profiles.wording import LABELS
from rt_platform.models import MODELS
from rt_platform.reports import cells, marks, names
from rt_platform.reports.blocks import Answer, Blocks, Figure, Table
from rt_platform.reports.cells import BLANK, Cell
from rt_platform.reports.charts import Chart
from rt_platform.reports.response_times.profiles import NAMES
from rt_platform.reports.section import Results, Section, in_order, tolerant

JUDGED = (*MODELS, "profiles", "a2", "live_bands")
STATUSES = {
    MET: Cell("Met", tone="good"),
    NOT_MET: Cell("Not met", tone="bad"),
    NO_EVIDENCE: Cell("No evidence", tone="muted"),
}
_SHADES = {MET: 1, NOT_MET: 0.15}


def gate_name(code: str) -> str:
    return names.words(code.replace("sign_off", "sign-off"))


def figure(gates: pd.DataFrame) -> Figure:
    rows = in_order(gates[gates["model"].isin(JUDGED)], gate=reversed(GATES), model=JUDGED)
    data = rows.assign(
        panel=rows["group"],
        series="",
        label=rows["model"].map(names.model),
        row=rows["gate"].map(gate_name),
        value=rows["status"].map(_SHADES),
        shade=rows["status"].map(_SHADES),
        text=rows["status"].map({MET: "Met", NOT_MET: "Not met", NO_EVIDENCE: "Unknown"}),
    )
    return Figure(
        "Evidence gates", "Dark is met.", Chart(marks.SURFACE, data, "Model", "Gate", width=9)
    )


def _compose(results: Results) -> Blocks:
    yield (
        "Before a speed or a profile is reported to anyone, it must meet every gate below. "
        "Missing evidence never counts as met, and meeting them all releases nothing by itself."
    )
    gates = results["evidence_gates"]
    gates = in_order(gates[gates["model"].isin(JUDGED)], group=None, model=JUDGED, gate=GATES)
    for group, own in gates.groupby("group"):
        models = list(own["model"].unique())
        status = {(row.gate, row.model): STATUSES[row.status] for row in own.itertuples()}
        yield Table(
            f"{group}: each model at each gate.",
            ["Gate"],
            [names.model(model) for model in models],
            [[gate_name(gate), *(status.get((gate, m), BLANK) for m in models)] for gate in GATES],
            note="A2 and the live bands read no time, so few gates apply to them.",
            export="evidence_gates",
        )
        yield Table(
            f"{group}: the evidence on the profiles.",
            ["Question", "Status"],
            [],
            [
                [GATES[row.gate], STATUSES[row.status], names.plain(row.evidence)]
                for row in own[own["model"] == "profiles"].itertuples()
            ],
            remarks=["Evidence"],
        )


def answer(results: Results) -> Answer:
    """May speed be reported?"""
    gates = results["evidence_gates"]
    ready = gates[
        gates["model"].isin(LABELS) & (gates["gate"] == RELEASE) & (gates["status"] == MET)
    ]
    gates = gates[gates["model"].isin([*MODELS, "profiles"])]
    if gates.empty:
        why = "are blocked" if results.blocked() else "need response times, and there are none"
        return Answer("Speed may not be reported.", f"The speed models {why}.", [], NO_EVIDENCE)
    short = (gates["status"] != MET).groupby([gates["group"], gates["model"]], sort=False).sum()
    if len(cleared := short[short == 0]):
        who = cells.listed(f"{names.model(model)} ({group})" for group, model in cleared.index)
        return Answer(
            f"Speed may be reported from {who}.",
            "No other model meets every evidence gate. Live bands still read no time."
            if short.any()
            else "Every evidence gate is met. Live bands still read no time.",
            [f"Decide whether to report speed from {who}."],
            MET,
        )
    if len(ready):
        which = cells.listed(
            f"“{NAMES[row.model].lower()}” ({row.group})" for row in ready.itertuples()
        )
        return Answer(
            "Speed may not be reported, but some profiles may.",
            f"No model meets every evidence gate. The board may release {which}.",
            [f"Decide whether to release {which}."],
            MET,
        )
    nearest = short.groupby("model", sort=False).sum().idxmin()
    unmet = in_order(gates[(gates["model"] == nearest) & (gates["status"] != MET)], gate=GATES)
    return Answer(
        "Speed may not be reported.",
        f"No model meets every evidence gate. The nearest, {names.model(nearest)}, has yet to meet "
        f"these: {cells.listed(names.inline(gate_name(gate)) for gate in unmet['gate'])}.",
        [
            "Give a school no speed, and no profile that has not been released. `rt-platform "
            f"export evidence_gates --partition {results.inputs.partition.year}` says what each "
            "gate lacks."
        ],
        NOT_MET,
    )


SECTION = Section("Evidence gates", _compose, (tolerant("evidence_gates"),))
