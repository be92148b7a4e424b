"""What each term delivered, and which gates it passed."""

import pandas as pd

from rt_platform.reports import names, rounding
from rt_platform.reports.blocks import Blocks, Finding, Table, open_question
from rt_platform.reports.cells import BLANK, Cell, count, listed, verdict
from rt_platform.reports.data_quality.coverage import READS, shortfalls
from rt_platform.reports.section import Results, Section, tolerant

GATES = {"responses": "Responses", "clean_rt_rows": "Times", "live_bands": "Live bands"}


def _compose(results: Results) -> Blocks:
    yield (
        "A term's export passes two gates. The first checks ids, probes and scores, and sets "
        "each file, school and class beside its year level. Nothing "
        "is computed from a term that fails it. The second checks the recorded times: failing it "
        "stops the speed models, and leaves the live bands alone."
    )
    absent = {(entry.asset, entry.partition): entry.absent for entry in results.inputs.lineage}
    terms = sorted(term for asset, term in absent if asset == "responses")
    files, students = results["responses.files"], results["responses.students"]
    yield Table(
        "Deliveries by term.",
        ["Term"],
        ["Children", "Rows delivered"],
        [
            [
                names.term(term),
                *_sizes(students[students["term"] == term], files[files["term"] == term]),
                *(_gate(absent[asset, term]) for asset in GATES),
            ]
            for term in terms
        ],
        remarks=list(GATES.values()),
        note="Children who arrived after a term was closed are not counted.",
    )
    set_aside = files.dropna(subset="set_aside_reason")
    if rounding.is_exact():  # a file's name, its reason or its approver may name a school
        yield Table(
            "Files set aside, so that the rest of their term could proceed.",
            ["File"],
            [],
            set_aside[["source_file", "set_aside_reason", "approved_by"]].to_numpy().tolist(),
            remarks=["Reason", "Approved by"],
        )
        yield Table(
            "Schools, classes, probes and items set aside.",
            ["Term", "What"],
            ["Rows"],
            [
                [names.term(row.term), row.names, count(row.n_rows), row.reason, row.approved_by]
                for row in results["responses.set_aside"].itertuples()
            ],
            remarks=["Reason", "Approved by"],
        )
    elif terms_with_rows_set_aside(results):
        yield "Some rows were set aside. The exact page says which, with the reasons."
    passed = [term for term in terms if not any(absent[asset, term] for asset in GATES)]
    yield from _findings(passed, results)


def _sizes(students: pd.DataFrame, files: pd.DataFrame) -> list[Cell]:
    if files.empty:
        return [Cell(BLANK)] * 2
    return [count(len(students)), count(files["n_rows"].sum())]


def _gate(absent: str | None) -> Cell:
    if absent == "skipped":
        return Cell("No data", tone="muted")
    return verdict(absent is None, "Passed", "Blocked")


def _findings(passed: list[str], results: Results) -> Blocks:
    if passed:
        yield Finding(
            f"{listed(map(names.term, passed))} passed every gate.",
            "No blocking fault was found in the ids, probes, scores or times.",
        )
    if terms := terms_with_rows_set_aside(results):
        yield open_question(
            "That the results cover every delivered row.", f"Rows were set aside in {terms}."
        )
    responses = results.policy.responses
    if not responses.rounding_confirmed:
        yield open_question(
            "How the platform records time.",
            f"Times are taken to be {names.ROUNDING[responses.rounding]}, which is unconfirmed.",
        )
    if missing := "; ".join(shortfalls(results)):
        yield open_question("That every school is covered.", f"{names.words(missing)}.", leads=True)
    elif results["roster.students"].empty:
        yield open_question(
            "That a delivery is complete.",
            "Without a roster, a school that is missing from every export leaves no trace.",
        )


def terms_with_rows_set_aside(results: Results) -> str:
    files, parts = results["responses.files"], results["responses.set_aside"]
    terms = {*files.dropna(subset="set_aside_reason")["term"], *parts["term"][parts["n_rows"] > 0]}
    return listed(map(names.term, sorted(terms)))


SECTION = Section(
    "Deliveries and gates",
    _compose,
    (
        tolerant("responses.files"),
        tolerant("responses.set_aside"),
        *READS,
        tolerant("clean_rt_rows.summary"),
        tolerant("live_bands.cuts", "reason"),
    ),
)
