"""Which responses the speed models see."""

from rt_platform.contract.tables import CLEAN
from rt_platform.reports import cells, names
from rt_platform.reports.blocks import Blocks, Table, open_question
from rt_platform.reports.section import Results, Section, in_order, tolerant

TREATMENTS = {
    "timed": "Modelled: it is against the clock.",
    "deferred": "Left out: timing not yet validated.",
    "untimed": "Left out: a long time may mean care.",
    "anchor": "Left out: it is not mathematics.",
}
CONTRACT = (
    ("Probe", "Timed mathematics", "Untimed, deferred, speed anchors", "They time other things."),
    ("Screen", "Test items", "Practice, instructions, repeats", "They are no new evidence."),
    ("Form", "Current", "Legacy", "Its items were answered or scored differently."),
    ("Answer", "Scored", "Unscored", "The time of an abandoned item is not working time."),
    ("Time", "Above zero", "Zero or missing", "That is a logging fault, not a speed."),
)


def _compose(results: Results) -> Blocks:
    responses = results.policy.responses
    state = "has confirmed" if responses.rounding_confirmed else "has not confirmed"
    rounding = f"Times are taken to be {names.ROUNDING[responses.rounding]}"
    yield (
        "A recorded time mixes fluency with the item's demands, the device and the classroom. "
        "The models therefore use only clean rows, and their estimates stay in the shadow: none "
        f"enters a child's live band. {rounding}; the vendor {state} this."
    )
    yield Table(
        "What makes a row clean.", ["Test"], [], CONTRACT, remarks=["Kept", "Left out", "Why"]
    )
    ledger, probes = results["clean_rt_rows.summary"].dropna(subset="probe"), results.policy.probes
    # A closed term may have probes that today's policy lacks.
    ledger = ledger[ledger["probe"].isin(list(probes))]
    ledger = ledger.assign(
        family=[probes[probe].family for probe in ledger["probe"]],
        timing=[probes[probe].timing for probe in ledger["probe"]],
        clean=ledger["n_rows"].where(ledger["reason"] == CLEAN, 0),
    )
    families = in_order(ledger, timing=TREATMENTS, family=None, probe=None)
    yield Table(
        "Task families delivered this year.",
        ["Family", "Probes"],
        ["Clean rows"],
        [
            [
                names.words(family),
                ", ".join(rows["probe"].unique()),
                cells.count(rows["clean"].sum()) if timing == "timed" else cells.BLANK,
                TREATMENTS[timing],
            ]
            for (timing, family), rows in families.groupby(["timing", "family"], sort=False)
        ],
        remarks=["Treatment"],
    )
    if not responses.rounding_confirmed:
        yield open_question(
            "That the time scale is final.", f"{rounding}, which the vendor has not confirmed."
        )


SECTION = Section("The times that are used", _compose, (tolerant("clean_rt_rows.summary"),))
