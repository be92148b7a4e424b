"""Releases: whether those in force still earn their place, and what else could be released."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from rt_platform.analysis.evidence.verdict import MET, NO_EVIDENCE, NOT_MET
from rt_platform.analysis.release.readiness import policy_lines, readiness
from rt_platform.analysis.release.tables import RISK
from rt_platform.base.schema.partition import Partition
from rt_platform.engine.graph.loader import load, usable_versions
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import Status
from rt_platform.reports import cells, names, rounding
from rt_platform.reports.blocks import Blocks, Finding, Table
from rt_platform.reports.response_times.gates import STATUSES, gate_name
from rt_platform.reports.response_times.profiles import NAMES
from rt_platform.reports.screener import figures
from rt_platform.reports.section import Results, Section, in_order, tolerant

_GATES = ("risk_gates", "profile_gates")
_CANDIDATES = {RISK: "the risk model"} | {code: f"“{name.lower()}”" for code, name in NAMES.items()}
_EARNS = {
    MET: "still earns its place",
    NO_EVIDENCE: "is not yet shown to earn its place",
    NOT_MET: "no longer earns its place",
}


def _review(row: Any) -> str:
    return f"In {names.level(row.year_level)}, {_CANDIDATES[row.model]} {_EARNS[row.status]}."


def _compose(results: Results) -> Blocks:
    yield (
        "A board may release the risk model to order the schools' lists, or a profile to appear "
        "beside the band. Either takes effect only while it meets its gates on an earlier year."
    )
    for row in figures.of_the_year(results, "release_review").itertuples():
        grounds = names.plain(row.evidence)
        if row.status == NOT_MET:
            grounds += " Consider taking it out of [release] in policy.toml."
        approver = f" by {row.approved_by}" * rounding.is_exact()
        approval = f"Its release was approved{approver} on {row.approved_on:%d %B %Y}."
        yield f"{_review(row)} {approval} {grounds}"
        yield Finding(_review(row), grounds, leads=row.status == NOT_MET)
    gates = figures.of_the_year(results, "risk_gates")
    yield Table(
        "The risk model at each gate, on this year's evidence.",
        ["Year level", "Gate", "Status"],
        [],
        [
            [row.group, gate_name(row.gate), STATUSES[row.status], names.plain(row.evidence)]
            for row in gates.itertuples()
        ],
        remarks=["Evidence"],
        note="Fairness stands in the way only if it is not met.",
        export="risk_gates",
    )
    found = readiness(pd.concat(figures.of_the_year(results, table) for table in _GATES))
    yield Table(
        "What this year's evidence could release. The index has the lines for policy.toml.",
        ["Year level", "Candidate"],
        [],
        [
            [
                names.level(row.year_level),
                NAMES.get(row.model, "The risk model"),
                _lacking(row.lacks) or "Nothing: it could be released.",
            ]
            for row in in_order(found, year_level=None, model=_CANDIDATES).itertuples()
        ],
        remarks=["What it lacks"],
        export=" ".join(_GATES),
    )


def _lacking(gates: tuple[str, ...]) -> str:
    return cells.listed(gate_name(gate).lower() for gate in gates)


SECTION = Section("Releases", _compose, tuple(map(tolerant, ("release_review", *_GATES))))


@dataclass(frozen=True)
class Summary:
    """For the index."""

    sentences: list[str]
    shortfalls: list[str]
    policy_lines: str
    status: str


def summary(resolver: Resolver, year: Partition) -> Summary:
    """From the gates themselves, since a closed year's pages may be older than they are."""

    def current(name: str) -> pd.DataFrame:
        states = [s for s in resolver.states([name], year.key) if s.partition.cohort == year.key]
        versions = usable_versions(resolver, [s for s in states if s.status is Status.CURRENT])
        return load(resolver, resolver.catalogue.tables[name], versions)

    reviewed, found = current("release_review"), readiness(pd.concat(map(current, _GATES)))
    lines = policy_lines(found, year, resolver.periods.policy)
    lacks = found["lacks"].astype(bool)
    sentences = [*map(_review, reviewed.itertuples()), *_by_what_is_lacking(found[~lacks])]
    shortfalls = list(_by_what_is_lacking(found[lacks]))
    nothing = "Nothing yet." if shortfalls else "Nothing has been judged yet."
    status = NOT_MET if NOT_MET in set(reviewed["status"]) else MET if lines else NO_EVIDENCE
    return Summary(sentences or [nothing], shortfalls, lines, status)


def _by_what_is_lacking(found: pd.DataFrame) -> Iterator[str]:
    """Candidates and year levels that stand alike share a sentence."""
    found = in_order(found, model=_CANDIDATES, year_level=None)
    levels = found.groupby(["model", "lacks"], sort=False)["year_level"].agg(tuple).reset_index()
    for (lacks, where), own in levels.groupby(["lacks", "year_level"], sort=False):
        who = cells.listed(own["model"].map(_CANDIDATES))
        short = f"fall{'s' * (len(own) == 1)} short on {_lacking(lacks)}"
        verb = short if lacks else "could be released"
        yield f"In {cells.listed(map(names.level, where))}, {who} {verb}."
