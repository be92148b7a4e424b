"""Puts a report's sections together, under what is blocked, the answer and the findings."""

import re
import shlex
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import pandas as pd

from rt_platform.base.store.receipt import InputVersion
from rt_platform.reports import names, rounding
from rt_platform.reports.blocks import Answer, Block, Figure, Finding, Notice, Table, open_question
from rt_platform.reports.cells import listed, with_rounded_counts
from rt_platform.reports.rendering import day, render
from rt_platform.reports.section import Results, Section
from rt_platform.reports.tables import BLOCKED, COMPLETE, HEADINGS, PARTIAL, SKIPPED

LONGEST_REASON = 600
# A stored page has no date, so that the same inputs give the same bytes. Each copy is given one.
_UNDATED = b"<time></time>"


@dataclass(frozen=True)
class Composed:
    number: int
    title: str
    status: str
    absent: list[InputVersion]
    blocks: list[Block]
    findings: list[Finding]

    @property
    def has_blocked_input(self) -> bool:
        return any(entry.is_blocked for entry in self.absent)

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
        absent = [entry for entry in held if entry.absent]
        notices = _notices(absent)
        if tables and not held:
            notices = [Notice("No data.", "No screener export was delivered this year.", SKIPPED)]
        has_rows = not tables or any(entry.version for entry in held)
        made = [b for b in (section.compose(results) if has_rows else ()) if b is not None]
        made = [_with_commands(block, results) for block in made]
        shown = [*notices, *_numbered(made, numbered)] or ["This year has nothing to show here."]
        findings = [_qualified(block, absent) for block in made if isinstance(block, Finding)]
        status = _status(held, bool(tables))
        composed.append(Composed(number, section.title, status, absent, shown, findings))
    return composed


def of_blocks(sections: Mapping[str, Iterable[Block | None]]) -> list[Composed]:
    """For a page that is made from one table, so that no section can lack an input."""
    numbered: Counter[str] = Counter()
    return [
        Composed(number, title, COMPLETE, [], list(_numbered(filter(None, blocks), numbered)), [])
        for number, (title, blocks) in enumerate(sections.items(), start=1)
    ]


def _with_commands(block: Block, results: Results) -> Block:
    """An export of the year would be refused if part is blocked. Then the others are named."""
    if not isinstance(block, Table):
        return block
    commands = []
    for table in block.export.split():
        held = [entry for entry in results.inputs.lineage if entry.table == table]
        keys = [entry.partition for entry in held if not entry.absent]
        if not any(entry.absent == BLOCKED for entry in held):
            keys = [results.inputs.partition.year] * bool(keys)
        commands += [f"rt-platform export {table} --partition {shlex.quote(key)}" for key in keys]
    return replace(block, commands=commands)


def _qualified(finding: Finding, absent: list[InputVersion]) -> Finding:
    """A finding from part of its data says so, and one about the whole is left open."""
    blocked = [entry for entry in absent if entry.is_blocked]
    if not blocked or (finding.leads and not finding.established):
        return finding
    grounds = f"{finding.grounds} This leaves out what is blocked in {_places(blocked)}."
    if finding.of_all and finding.established:
        return open_question(f"That {names.inline(finding.claim)}", grounds, leads=finding.leads)
    return replace(finding, grounds=grounds)


def _status(held: list[InputVersion], has_reads: bool) -> str:
    absent = [entry.absent for entry in held]
    if not has_reads or None in absent:
        return PARTIAL if any(absent) else COMPLETE
    return BLOCKED if BLOCKED in absent else SKIPPED


def _places(entries: Iterable[InputVersion]) -> str:
    keys = [entry.partition for entry in entries]
    return listed("the end-of-year data" if key.isdigit() else names.partition(key) for key in keys)


def shortened(reason: str, length: int = LONGEST_REASON) -> str:
    return textwrap.shorten(with_rounded_counts(reason), length, placeholder=" …")


def _causes(absent: Iterable[InputVersion]) -> dict[str, list[InputVersion]]:
    """An asset downstream repeats the reason of the one that stopped it."""
    causes: dict[str, list[InputVersion]] = {}
    for entry in absent:
        causes.setdefault(shortened(entry.cause), []).append(entry)
    return dict(sorted(causes.items()))


def _blockages(blocked: list[InputVersion]) -> list[str]:
    """A cause may name a school or its file, so a public page says only where it lies."""
    if rounding.is_exact():
        return list(_causes(blocked))
    origins = sorted({entry.cause.partition(" is ")[0] for entry in blocked})
    return [f"{names.part(*origin.partition(' ')[::2])}." for origin in origins]


def _notices(absent: list[InputVersion]) -> list[Notice]:
    """The reason for what is blocked stands once, at the top of the page."""
    skipped: dict[str, list[InputVersion]] = {}
    for cause, entries in _causes(entry for entry in absent if not entry.is_blocked).items():
        anywhere = cause.replace(f" {entries[0].partition} is ", " is ")
        anywhere = re.sub(r"^\w+(?= )", r"`\g<0>`", anywhere)  # the asset's name
        skipped.setdefault(anywhere, []).extend(entries)
    notices = [
        Notice(f"No data: {_places(entries)}.", f"Reason: {cause}", SKIPPED)
        for cause, entries in skipped.items()
    ]
    if blocked := [entry for entry in absent if entry.is_blocked]:
        why = "This section does without it. See the top of the page."
        notices.insert(0, Notice(f"Blocked: {_places(blocked)}.", why, BLOCKED))
    return notices


def _numbered(blocks: Iterable[Block], numbered: Counter[str]) -> Iterable[Block]:
    for block in blocks:
        if isinstance(block, Figure) and block.is_empty:
            yield Notice(
                f"{block.title}.", "Not drawn: it would rest on too few children.", SKIPPED
            )
        elif isinstance(block, Figure) or (isinstance(block, Table) and block.rows):
            numbered[block.kind] += 1
            yield replace(block, number=numbered[block.kind])
        elif not isinstance(block, Table | Finding):
            yield block


def as_html(asset: str, sections: list[Composed], answer: Answer | None, results: Results) -> str:
    findings = [(finding, section) for section in sections for finding in section.findings]
    findings.sort(key=lambda pair: not pair[0].leads)
    blocked = [section for section in sections if section.has_blocked_input]
    causes = _blockages([one for section in blocked for one in section.absent if one.is_blocked])
    return render(
        "page.html",
        heading=HEADINGS[asset],
        year=results.inputs.partition.year,
        simulated=results.policy.simulated,
        causes=causes,
        blocked=blocked,
        sections=sections,
        answer=answer,
        conclusions={
            "What can be concluded": [pair for pair in findings if pair[0].established],
            "What cannot be concluded": [pair for pair in findings if not pair[0].established],
        },
    )


def dated(page: bytes, made_on: date) -> bytes:
    stamp = f'<time datetime="{made_on.isoformat()}"> · Made on {day(made_on)}</time>'
    return page.replace(_UNDATED, stamp.encode(), 1)


def as_frame(sections: list[Composed]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "number": section.number,
            "section": section.title,
            "status": section.status,
            "reason": " ".join(_causes(section.absent)) or None,
        }
        for section in sections
    )
