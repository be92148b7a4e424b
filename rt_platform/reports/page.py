"""Puts a report's sections together: notices of what is absent, numbers, and the opening."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from rt_platform.base.store.receipt import InputVersion
from rt_platform.reports import names
from rt_platform.reports.blocks import Answer, Block, Figure, Finding, Notice, Table, open_question
from rt_platform.reports.cells import listed
from rt_platform.reports.disclosure import LEAST
from rt_platform.reports.rendering import render
from rt_platform.reports.section import Results, Section
from rt_platform.reports.tables import BLOCKED, COMPLETE, HEADINGS, PARTIAL, SKIPPED

LONGEST_REASON = 600


@dataclass(frozen=True)
class Composed:
    number: int
    title: str
    status: str
    notices: list[Notice]
    blocks: list[Block]
    findings: list[Finding]
    answer: Answer | None = None

    @property
    def has_blocked_input(self) -> bool:
        return any(notice.tone == BLOCKED for notice in self.notices)

    @property
    def flag(self) -> str:
        """For the contents list."""
        if self.status == PARTIAL:
            return "partly blocked" if self.has_blocked_input else ""
        return {BLOCKED: "blocked", SKIPPED: "no data"}.get(self.status, "")


def compose(sections: Sequence[Section], results: Results) -> list[Composed]:
    numbered: Counter[str] = Counter()
    composed = []
    for number, section in enumerate(sections, start=1):
        tables = {read.table for read in section.reads}
        held = [entry for entry in results.inputs.lineage if entry.table in tables]
        status, notices = _status(held, bool(tables)), _notices(held)
        if tables and not held:
            notices = [Notice("No data.", "No screener export was delivered this year.", SKIPPED)]
        has_rows = not tables or any(entry.version for entry in held)
        made = [b for b in (section.compose(results) if has_rows else ()) if b is not None]
        shown = [*notices, *_numbered(made, numbered)] or ["This year has nothing to show here."]
        findings = [block for block in made if isinstance(block, Finding)]
        answer = next((block for block in made if isinstance(block, Answer)), None)
        composed.append(Composed(number, section.title, status, notices, shown, findings, answer))
    return composed


def answer_of(sections: Sequence[Composed]) -> Answer | None:
    return next((section.answer for section in sections if section.answer), None)


def _status(held: list[InputVersion], has_reads: bool) -> str:
    absent = [entry.absent for entry in held]
    if not has_reads or None in absent:
        return PARTIAL if any(absent) else COMPLETE
    return BLOCKED if BLOCKED in absent else SKIPPED


def _notices(held: list[InputVersion]) -> list[Notice]:
    """One for each cause: an asset downstream repeats the reason of the one that stopped it."""
    causes: dict[tuple[str, str], list[str]] = {}
    for entry in held:
        if entry.absent:
            own = f"{entry.asset} {entry.partition} is {entry.absent}: "
            inherited = f" is {entry.absent}: " in entry.reason
            cause = entry.reason if inherited else own + entry.reason
            causes.setdefault((entry.absent, cause), []).append(names.partition(entry.partition))
    return [
        Notice(
            f"{'Blocked' if status == BLOCKED else 'No data'}: {listed(places)}.",
            "Reason: " + textwrap.shorten(cause, LONGEST_REASON, placeholder=" …"),
            tone=status,
        )
        for (status, cause), places in sorted(causes.items())
    ]


def _numbered(blocks: Iterable[Block], numbered: Counter[str]) -> Iterable[Block]:
    for block in blocks:
        if isinstance(block, Figure) and block.is_empty:
            yield Notice(f"{block.title}.", "Not drawn: too few children to show safely.", SKIPPED)
        elif isinstance(block, Figure) or (isinstance(block, Table) and block.rows):
            numbered[block.kind] += 1
            yield replace(block, number=numbered[block.kind])
        elif not isinstance(block, Table | Finding | Answer):
            yield block


def as_html(asset: str, sections: list[Composed], results: Results) -> str:
    findings = [(finding, section) for section in sections for finding in section.findings]
    findings.sort(key=lambda pair: not pair[0].leads)
    if blocked := [section for section in sections if section.has_blocked_input]:
        numbers = listed(section.number for section in blocked)
        where = f"Sections {numbers} say" if len(blocked) > 1 else f"Section {numbers} says"
        gap = open_question(
            "Anything that needs a blocked result.", f"{where} what is blocked, and why."
        )
        findings.insert(0, (gap, blocked[0]))
    return render(
        "page.html",
        heading=HEADINGS[asset],
        year=results.inputs.partition.year,
        simulated=results.policy.simulated,
        least=LEAST,
        sections=sections,
        answer=answer_of(sections),
        conclusions={
            "What can be concluded": [pair for pair in findings if pair[0].established],
            "What cannot be concluded": [pair for pair in findings if not pair[0].established],
        },
    )


def as_frame(sections: list[Composed]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "number": section.number,
            "section": section.title,
            "status": section.status,
            "reason": " ".join(f"{n.title} {n.text}" for n in section.notices) or None,
        }
        for section in sections
    )
