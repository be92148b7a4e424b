"""The index: for each year, whether it is sound, what is blocked, and what must be done.

It is not searched for ids as the pages are, so it quotes only what a page has shown.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime

from rt_platform.analysis.evidence.verdict import MET, NO_EVIDENCE, NOT_MET
from rt_platform.base.schema.partition import Scope
from rt_platform.engine.graph.overview import unread_files
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status
from rt_platform.reports import names
from rt_platform.reports.blocks import Answer
from rt_platform.reports.cells import listed
from rt_platform.reports.page import shortened
from rt_platform.reports.rendering import render
from rt_platform.reports.tables import HEADINGS, Heading

DATA_QUALITY = "report_data_quality"
QUESTIONS = {
    "report_screener": "Does the screener work?",
    "report_response_times": "May speed be reported?",
}
MOST_BLOCKED, LONGEST_REASON, LONGEST_GROUNDS = 3, 200, 260
# What a board calls the assets that a delivery can block.
_PARTS = {
    "responses": "The screener's export",
    "late_responses": "A late file",
    "clean_rt_rows": "The recorded times",
    "live_bands": "The live bands",
    "pat_records": "The PAT records",
    "teacher_ratings": "The teacher ratings",
    "roster": "The roster",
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

    @property
    def heading(self) -> Heading:
        return HEADINGS[self.state.asset]

    @property
    def answer(self) -> Answer | None:
        return Answer.from_notes(self.notes)


@dataclass(frozen=True)
class _Year:
    name: str
    is_closed: bool
    answers: dict[str, Answer]
    blocked: list[str]
    actions: list[str]
    pages: list[Entry]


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
    blocked = _blocked(states, pages)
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
    )


def _answer_of(page: Entry) -> Answer:
    if answer := page.answer:
        return replace(answer, grounds=_opening(answer.grounds))
    if page.link:
        grounds = f"An earlier release made the page “{page.heading.title}”. Read its conclusions."
        return Answer("Not summarised.", grounds, [], NO_EVIDENCE)
    if page.state.status is Status.SKIPPED:
        return Answer("There is nothing to judge.", page.reason, [], NO_EVIDENCE)
    return Answer("Not known.", "The page that answers this is absent.", [], NO_EVIDENCE)


def _opening(grounds: str) -> str:
    """The first sentences, as far as they fit."""
    if len(grounds) <= LONGEST_GROUNDS:
        return grounds
    whole, stop, _ = grounds[:LONGEST_GROUNDS].rpartition(". ")
    return f"{whole}." if stop else shortened(grounds, LONGEST_GROUNDS)


def _first_sentence(reason: str) -> str:
    return shortened("".join(reason.partition(". ")[:2]), LONGEST_REASON)


def _blocked(states: list[State], pages: dict[str, Entry]) -> list[str]:
    bases = [page.state.basis for page in pages.values() if page.link and page.state.basis]
    shown = {held.reason for basis in bases for held in basis.inputs if held.absent}
    stopped = [state for state in states if state.status is Status.BLOCKED or state.withheld]
    causes = [state for state in stopped if not state.inherited] or stopped[:1]
    lines = []
    for state in causes[:MOST_BLOCKED]:
        part = _PARTS.get(state.asset, f"`{state.asset}`")
        is_quoted = state.reason in shown or state.cause in shown
        reason = f": {_first_sentence(state.reason)}" if is_quoted else "."
        lines.append(f"{part}, {names.partition(state.partition.key)}{reason}")
    if more := len(causes[MOST_BLOCKED:]):
        lines.append(f"And {more:,} more.")
    return lines


def _soundness(resolver: Resolver, page: Entry, states: list[State], is_blocked: bool) -> Answer:
    """The data-quality page's answer, and all that the page cannot see."""
    year, data = page.state.partition.year, page.answer
    doubts = list(_doubts(resolver, year, states, has_answer=data is not None))
    if data and data.status == NO_EVIDENCE:
        doubts.insert(0, (data.grounds, data.actions[0]))
    elif data and data.actions[1:]:
        doubts.insert(0, (data.grounds.partition(". ")[2], data.actions[1]))
    grounds = " ".join(text for text, _ in doubts)
    actions = list(dict.fromkeys(action for _, action in doubts))
    if is_blocked:
        mend = (
            f"Mend what is blocked: `rt-platform status --partition {year}` gives each cause and "
            "its remedy. Then run `rt-platform run`."
        )
        return Answer("No: part of it is blocked.", _opening(grounds), [mend, *actions], NOT_MET)
    if doubts:
        return Answer("Not yet certain.", _opening(grounds), actions, NO_EVIDENCE)
    terms = listed(names.term(term) for term in resolver.periods.terms if term.startswith(year))
    covered = f" It covers {terms}." if terms else " No screener export has been delivered."
    return Answer("Yes.", f"Every delivery passed its gates, with no warning.{covered}", [], MET)


def _doubts(
    resolver: Resolver, year: str, states: list[State], *, has_answer: bool
) -> Iterator[tuple[str, str]]:
    """Each doubt about the year, with what to do about it."""
    status = f"`rt-platform status --partition {year}`"
    if any(state.pending for state in states):
        yield "Some results are out of date, or not built yet.", "Run `rt-platform run`."
    for overdue in resolver.periods.overdue():
        if overdue.startswith(year):
            yield overdue, "Ask for the overdue export, and put it in the inbox."
    if unread_files(resolver) and year == max(resolver.periods.years):
        yield "Some files are in no place that is read.", "Move them: `rt-platform run` names them."
    # Warnings about the models are no doubt about the data or the bands.
    checks = [
        f"“{check.name.replace('_', ' ')}”"
        for state in states
        if state.version and state.status is Status.CURRENT
        if state.partition.scope is Scope.TERM or state.asset in (*_PARTS, "item_analysis")
        if not (has_answer and state.asset == "term_changes")
        for check in state.version.receipt.checks
        if not check.passed
    ]
    if checks:
        yield f"These checks warn: {listed(checks)}.", f"Read the warnings in {status}."
