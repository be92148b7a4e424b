"""What each term delivered, and which gates it passed."""

import pandas as pd

from rt_platform.reports import names, rounding
from rt_platform.reports.blocks import Blocks, Finding, Table, open_question
from rt_platform.reports.cells import BLANK, Cell, count, listed, verdict
from rt_platform.reports.section import Results, Section, for_each, tolerant

GATES = {"responses": "Responses", "clean_rt_rows": "Times", "live_bands": "Live bands"}


def _compose(results: Results) -> Blocks:
    yield (
        "A term's export passes two gates. The first checks ids, probes and scores, and nothing "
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
    elif len(set_aside):
        yield "Some files were set aside. The exact page names them, with the reasons."
    passed = [term for term in terms if not any(absent[asset, term] for asset in GATES)]
    yield from _findings(passed, set_aside, results)


def _sizes(students: pd.DataFrame, files: pd.DataFrame) -> list[Cell]:
    if files.empty:
        return [Cell(BLANK)] * 2
    return [count(len(students)), count(files["n_rows"].sum())]


def _gate(absent: str | None) -> Cell:
    if absent == "skipped":
        return Cell("No data", tone="muted")
    return verdict(absent is None, "Passed", "Blocked")


def _findings(passed: list[str], set_aside: pd.DataFrame, results: Results) -> Blocks:
    if passed:
        yield Finding(
            f"{listed(map(names.term, passed))} passed every gate.",
            "No blocking fault was found in the ids, probes, scores or times.",
        )
    if len(set_aside):
        yield open_question(
            "That the results cover every delivered file.",
            f"Files were set aside in {listed(map(names.term, set_aside['term']))}.",
        )
    responses = results.policy.responses
    if not responses.rounding_confirmed:
        yield open_question(
            "How the platform records time.",
            f"Times are taken to be {names.ROUNDING[responses.rounding]}, which is unconfirmed.",
        )
    if missing := schools_missing(results):
        yield open_question("That every school is covered.", f"{names.words(missing)}.", leads=True)
    elif results["roster.students"].empty:
        yield open_question(
            "That a delivery is complete.",
            "Without a roster, a school that is missing from every export leaves no trace.",
        )


def schools_missing(results: Results) -> str:
    """In words, the terms in which a school of the roster has no screened child."""
    enrolled, screened = results["roster.students"], results["responses.students"]
    enrolled = enrolled[enrolled["year_level"].isin(screened["year_level"].unique())]
    schools = set(enrolled["school_id"].dropna())
    lacking: dict[int, list[str]] = {}
    for term, sat in screened.groupby("term"):
        # By child as well as by name, as an export may spell a school otherwise.
        seen = enrolled.loc[enrolled["student_id"].isin(sat["student_id"]), "school_id"]
        if n := len(schools - set(seen) - set(sat["school_id"])):
            lacking.setdefault(n, []).append(names.term(term))
    return "; ".join(
        f"{n:,} of the roster's {len(schools):,} schools {'have' if n > 1 else 'has'} no responses "
        f"({listed(terms)})"
        for n, terms in lacking.items()
    )


SECTION = Section(
    "Deliveries and gates",
    _compose,
    (
        tolerant("responses.files"),
        *for_each("{}.students", ["responses", "roster"], "student_id", "school_id", "year_level"),
        tolerant("clean_rt_rows.summary"),
        tolerant("live_bands.cuts", "reason"),
    ),
)
