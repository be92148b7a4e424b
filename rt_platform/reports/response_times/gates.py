"""The evidence gates: whether any model has earned a place in reporting."""

import pandas as pd

from rt_platform.analysis.evidence.tables import GATES
from rt_platform.analysis.evidence.verdict import MET, NO_EVIDENCE, NOT_MET
from rt_platform.models import MODELS
from rt_platform.reports import cells, marks, names
from rt_platform.reports.blocks import Blocks, Figure, Finding, Table, open_question
from rt_platform.reports.cells import BLANK, Cell
from rt_platform.reports.charts import Chart
from rt_platform.reports.section import Results, Section, in_order, tolerant

JUDGED = (*MODELS, "profiles", "a2", "live_bands")
STATUSES = {
    MET: Cell("Met", tone="good"),
    NOT_MET: Cell("Not met", tone="bad"),
    NO_EVIDENCE: Cell("No evidence", tone="muted"),
}
_SHADES = {MET: 1, NOT_MET: 0.15}


def _gate(code: str) -> str:
    return names.words(code.replace("sign_off", "sign-off"))


def figure(gates: pd.DataFrame) -> Figure:
    rows = in_order(gates, gate=reversed(GATES), model=JUDGED)
    data = rows.assign(
        panel=rows["group"],
        series="",
        label=rows["model"].map(names.model),
        row=rows["gate"].map(_gate),
        value=rows["status"].map(_SHADES),
        text=rows["status"].map({MET: "Met", NOT_MET: "Not met", NO_EVIDENCE: "Unknown"}),
    )
    return Figure("Evidence gates", "Dark is met.", Chart(marks.SURFACE, data, "Model", "Gate", 1))


def _compose(results: Results) -> Blocks:
    yield (
        "Before a speed or a profile is reported to anyone, it must meet every gate below. "
        "Missing evidence never counts as met, and meeting them all promotes nothing by itself."
    )
    gates = in_order(results["evidence_gates"], group=None, model=JUDGED, gate=GATES)
    for group, own in gates.groupby("group"):
        models = list(own["model"].unique())
        status = {(row.gate, row.model): STATUSES[row.status] for row in own.itertuples()}
        yield Table(
            f"{group}: each model at each gate.",
            ["Gate"],
            [names.model(model) for model in models],
            [[_gate(gate), *(status.get((gate, m), BLANK) for m in models)] for gate in GATES],
            note="A2 and the live bands read no time, so few gates apply to them.",
            export="evidence_gates",
        )
        yield Table(
            f"{group}: the evidence on the profiles, which rest on T1c.",
            ["Question", "Status"],
            [],
            [
                [GATES[row.gate], STATUSES[row.status], names.plain(row.evidence)]
                for row in own[own["model"] == "profiles"].itertuples()
            ],
            remarks=["Evidence"],
        )
    yield from _findings(gates[~gates["model"].isin(["a2", "live_bands"])])


def _findings(gates: pd.DataFrame) -> Blocks:
    met = (gates["status"] == MET).groupby([gates["group"], gates["model"]], sort=False).all()
    if met.any():
        cleared = (f"{names.model(model)} ({group})" for group, model in met[met].index)
        yield Finding(
            f"Every evidence gate is met by {cells.listed(cleared)}.",
            "Whether to report from them is the board's decision. Live bands still read no time.",
            leads=True,
        )
    unmet = in_order(gates[(gates["model"] == "profiles") & (gates["status"] != MET)], gate=GATES)
    if len(unmet):
        yield open_question(
            "That the profiles are ready to be reported."
            if met.any()
            else "That any speed or profile is ready to be reported.",
            f"The profiles have yet to meet these gates: "
            f"{cells.listed(names.inline(_gate(gate)) for gate in unmet['gate'])}.",
            leads=True,
        )


SECTION = Section("Evidence gates", _compose, (tolerant("evidence_gates"),))
