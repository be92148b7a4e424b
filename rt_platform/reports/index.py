"""The index: for each year, whether it is sound, what is blocked, and what must be done.

A cause may name a school or its file, so only the exact index quotes one.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Self

from rt_platform.analysis.evidence.verdict import MET, NO_EVIDENCE, NOT_MET
from rt_platform.analysis.screener.school_tables import N_INCOMPLETE, N_SCHOOLS, SCHOOL_SUMMARY
from rt_platform.base.schema.partition import Scope
from rt_platform.engine.graph.overview import unread_files
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status
from rt_platform.reports import names, rounding
from rt_platform.reports.blocks import Answer
from rt_platform.reports.cells import listed
from rt_platform.reports.folder import page_name, schools_page_name
from rt_platform.reports.page import shortened
from rt_platform.reports.rendering import render
from rt_platform.reports.screener import releases
from rt_platform.reports.tables import BLOCKED_SECTIONS, HEADINGS, Heading

DATA_QUALITY = "report_data_quality"
QUESTIONS = {
    "report_screener": "Does the screener work?",
    "report_response_times": "May speed be reported?",
}
MOST_BLOCKED, LONGEST_REASON, LONGEST_GROUNDS = 3, 300, 260
WHY_ABSENT = {
    Status.MISSING: "Not built yet",
    Status.BLOCKED: "Blocked",
    Status.SKIPPED: "Nothing to report",
}
# The warnings that an id may not mean the same child in every file.
ID_CHECKS = {
    "ids_spelled_alike": "some differ only in case or leading zeros",
    "evidence_on_roster": "some children with outcomes are not on the roster",
    "bands_beat_chance": "the bands may tell nothing about the outcomes",
}


@dataclass(frozen=True)
class Entry:
    """One page of one year, or why there is none."""

    state: State
    link: str = ""
    made_on: date | None = None
    notes: Mapping[str, object] = field(default_factory=dict)
    status: str = ""
    reason: str = ""

    @classmethod
    def linked(cls, state: State, made_on: date, notes: Mapping[str, object]) -> Self:
        status = "Partly blocked" * bool(notes.get(BLOCKED_SECTIONS))
        return cls(state, page_name(state.asset, state.partition.key), made_on, notes, status)

    @classmethod
    def absent(cls, state: State) -> Self:
        is_quoted = rounding.is_exact() or (state.status is Status.SKIPPED and not state.withheld)
        status = WHY_ABSENT.get(state.status, "Out of date")
        return cls(state, status=status, reason=state.reason * is_quoted)

    @property
    def heading(self) -> Heading:
        return HEADINGS[self.state.asset]

    @property
    def answer(self) -> Answer | None:
        return Answer.from_notes(self.notes)


@dataclass(frozen=True)
class _Schools:
    term: str
    link: str
    n: int
    incomplete: int


@dataclass(frozen=True)
class _Year:
    name: str
    is_closed: bool
    answers: dict[str, Answer]
    blocked: list[str]
    actions: list[str]
    pages: list[Entry]
    schools: list[_Schools]
    releases: releases.Summary


def today(resolver: Resolver) -> date:
    return datetime.now(resolver.periods.policy.calendar.timezone).date()


def index_page(resolver: Resolver, entries: Sequence[Entry]) -> bytes:
    states = resolver.states(resolver.catalogue.default_assets())
    years = [
        _year(
            resolver,
            {entry.state.asset: entry for entry in entries if entry.state.partition.key == year},
            [state for state in states if state.partition.year == year],
        )
        for year in sorted({entry.state.partition.key for entry in entries}, reverse=True)
    ]
    simulated = resolver.periods.policy.simulated
    return render("index.html", years=years, today=today(resolver), simulated=simulated).encode()


def _year(resolver: Resolver, pages: dict[str, Entry], states: list[State]) -> _Year:
    partition = pages[DATA_QUALITY].state.partition
    is_closed = resolver.periods.closure(partition) is not None
    blocked = _blocked(states)
    sound = _soundness(resolver, pages[DATA_QUALITY], states, bool(blocked))
    answers = {question: _answer_of(pages[asset]) for asset, question in QUESTIONS.items()}
    # While data are blocked, the other pages' first advice would only be to mend them too.
    advice = [] if blocked else [answer.actions[0] for answer in answers.values() if answer.actions]
    return _Year(
        partition.year,
        is_closed,
        {"Is this year sound?": sound, **answers},
        blocked,
        [*sound.actions, *advice],
        list(pages.values()),
        list(_schools(states)),
        releases.summary(resolver, partition),
    )


def _schools(states: list[State]) -> Iterator[_Schools]:
    for state in states:
        if state.asset == SCHOOL_SUMMARY.name and state.status is Status.CURRENT and state.version:
            term, notes = state.partition.key, state.version.receipt.notes
            counts = int(notes[N_SCHOOLS]), int(notes[N_INCOMPLETE])
            yield _Schools(names.term(term), schools_page_name(term), *counts)


def _answer_of(page: Entry) -> Answer:
    if answer := page.answer:
        return replace(answer, grounds=_opening(answer.grounds))
    if page.state.status is Status.SKIPPED:
        return Answer("There is nothing to judge.", page.reason, [], NO_EVIDENCE)
    return Answer("Not known.", "The page that answers this is absent.", [], NO_EVIDENCE)


def _opening(grounds: str) -> str:
    """The first sentences, as far as they fit."""
    if len(grounds) <= LONGEST_GROUNDS:
        return grounds
    whole, stop, _ = grounds[:LONGEST_GROUNDS].rpartition(". ")
    return f"{whole}." if stop else shortened(grounds, LONGEST_GROUNDS)


def _in_quotes(check: str) -> str:
    return f"“{check.replace('_', ' ')}”"


def _blocked(states: list[State]) -> list[str]:
    stopped = [state for state in states if state.status is Status.BLOCKED or state.withheld]
    causes = [state for state in stopped if not state.inherited] or stopped[:1]
    lines = []
    for state in causes[:MOST_BLOCKED]:
        checks = state.version.receipt.checks if state.version else ()
        failed = listed(_in_quotes(check.name) for check in checks if check.blocks)
        why = f": it failed {failed}." if failed else "."
        if rounding.is_exact():
            why = f": {shortened(state.reason, LONGEST_REASON)}"
        lines.append(names.part(state.asset, state.partition.key) + why)
    if more := len(causes[MOST_BLOCKED:]):
        lines.append(f"And {more:,} more.")
    return lines


def _soundness(resolver: Resolver, page: Entry, states: list[State], is_blocked: bool) -> Answer:
    """The data-quality page's answer, and all that the page cannot see."""
    year, data = page.state.partition.year, page.answer
    warnings = [
        (state, check.name)
        for state in states
        if state.version and state.status is Status.CURRENT
        for check in state.version.receipt.checks
        if not check.passed
    ]
    doubts = []
    if signs := listed(ID_CHECKS[name] for _, name in warnings if name in ID_CHECKS):
        ask = f"Check that an id means the same child in every file: see {_status(year)}."
        doubts.append((f"Children's ids may not match between files: {signs}.", ask))
    if data and data.status == NO_EVIDENCE:
        doubts.append((data.grounds, data.actions[0]))
    elif data and data.actions[1:]:
        doubts.append((data.grounds.partition(". ")[2], data.actions[1]))
    doubts += _doubts(resolver, year, states)
    # Warnings about the models are no doubt about the data or the bands.
    if checks := listed(
        _in_quotes(name)
        for state, name in warnings
        if state.partition.scope is Scope.TERM or state.asset in (*names.PARTS, "item_analysis")
        if not (data and state.asset == "term_changes")
    ):
        doubts.append((f"These checks warn: {checks}.", f"Read the warnings in {_status(year)}."))
    grounds = " ".join(text for text, _ in doubts)
    actions = list(dict.fromkeys(action for _, action in doubts))
    if is_blocked:
        mend = (
            f"Mend what is blocked: {_status(year)} gives each cause and its remedy. Then run "
            "`rt-platform run`."
        )
        return Answer("No: part of it is blocked.", _opening(grounds), [mend, *actions], NOT_MET)
    if doubts:
        return Answer("Not yet certain.", _opening(grounds), actions, NO_EVIDENCE)
    terms = listed(names.term(term) for term in resolver.periods.terms if term.startswith(year))
    covered = f" It covers {terms}." if terms else " No screener export has been delivered."
    return Answer("Yes.", f"Every delivery passed its gates, with no warning.{covered}", [], MET)


def _status(year: str) -> str:
    return f"`rt-platform status --partition {year}`"


def _doubts(resolver: Resolver, year: str, states: list[State]) -> Iterator[tuple[str, str]]:
    """Each doubt about the year, with what to do about it."""
    if any(state.pending for state in states):
        yield "Some results are out of date, or not built yet.", "Run `rt-platform run`."
    for overdue in resolver.periods.overdue().values():
        if overdue.startswith(year):
            yield overdue, "Ask for the overdue export, and put it in the inbox."
    if unread_files(resolver) and year == max(resolver.periods.years):
        yield "Some files are in no place that is read.", "Move them: `rt-platform run` names them."
