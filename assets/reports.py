"""The report assets. Each reads tolerantly, so that a blocked part appears as such."""

from collections.abc import Sequence
from functools import partial
from types import ModuleType

import pandas as pd

from rt_platform.base.policy.assumptions import assumptions
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.engine.graph.recipe import Inputs, Read, Recipe
from rt_platform.reports import page
from rt_platform.reports.closing import closing_sections
from rt_platform.reports.data_quality import contents as data_quality
from rt_platform.reports.identifiers import holds_an_id, readable_text
from rt_platform.reports.outcome_packs import contents as outcome_packs
from rt_platform.reports.response_times import contents as response_times
from rt_platform.reports.screener import contents as screener
from rt_platform.reports.section import Results, Section, tolerant
from rt_platform.reports.tables import (
    BLOCKED_SECTIONS,
    HEADINGS,
    PAGE_FILE,
    SKIPPED,
    sections_table,
)


def _build(asset: str, sections: Sequence[Section], contents: ModuleType, inputs: Inputs) -> Result:
    held = [entry for entry in inputs.lineage if entry.table in contents.STUDENTS_IN]
    if all(entry.absent == SKIPPED for entry in held):
        raise Skip(held[0].reason if held else f"{inputs.partition.year} has no responses.")
    results = Results(inputs)
    composed = page.compose(sections, results)
    answer = contents.ANSWER(results)
    text = page.as_html(asset, composed, answer, results)
    ids = pd.concat(inputs.table(table)["student_id"] for table in contents.STUDENTS_IN)
    return Result(
        {asset: page.as_frame(composed)},
        files={PAGE_FILE: text.encode()},
        evidence={
            "page": pd.DataFrame({"free_of_ids": [not holds_an_id(readable_text(text), ids)]})
        },
        notes={
            BLOCKED_SECTIONS: sum(section.has_blocked_input for section in composed),
            **answer.as_notes(),
        },
    )


def _merged(reads: Sequence[Read]) -> tuple[Read, ...]:
    """One read of each table, with every column that any section wants."""
    wanted: dict[str, list[tuple[str, ...]]] = {}
    for read in reads:
        wanted.setdefault(read.table, []).append(read.columns)
    return tuple(
        tolerant(table, *(dict.fromkeys(sum(columns, ())) if all(columns) else ()))
        for table, columns in wanted.items()
    )


def _report(asset: str, contents: ModuleType) -> Recipe:
    sections, students_in = contents.SECTIONS, contents.STUDENTS_IN
    assumed = assumptions(contents.ASSUMED_IN)
    reads = [read for section in sections for read in section.reads]
    return Recipe(
        name=asset,
        group="reports",
        scope=Scope.REPORT,
        description=f"A section of the year's page. {HEADINGS[asset].purpose}",
        tables=(sections_table(asset),),
        build=partial(_build, asset, (*sections, *closing_sections(asset, assumed)), contents),
        reads=_merged([*reads, *(tolerant(table, "student_id") for table in students_in)]),
        policy=tuple(dict.fromkeys(["simulated", *contents.POLICY, *(one.key for one in assumed)])),
        code_version=8,
    )


report_screener = _report("report_screener", screener)
report_data_quality = _report("report_data_quality", data_quality)
report_response_times = _report("report_response_times", response_times)
report_outcome_packs = _report("report_outcome_packs", outcome_packs)
