"""A gate's answer."""

from typing import NamedTuple

MET, NOT_MET, NO_EVIDENCE = STATUSES = ("met", "not_met", "no_evidence")


class GateVerdict(NamedTuple):
    status: str
    evidence: str  # for reports: it names no child or school


def met_if(condition: bool, evidence: str) -> GateVerdict:
    return GateVerdict(MET if condition else NOT_MET, evidence)


def no_evidence(reason: str) -> GateVerdict:
    return GateVerdict(NO_EVIDENCE, reason)
