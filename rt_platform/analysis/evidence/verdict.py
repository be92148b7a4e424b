"""A gate's answer."""

from typing import NamedTuple

MET, NOT_MET, NO_EVIDENCE = STATUSES = ("met", "not_met", "no_evidence")


class Verdict(NamedTuple):
    status: str
    evidence: str  # for reports: it names no child or school


def met_if(condition: bool, evidence: str) -> Verdict:
    return Verdict(MET if condition else NOT_MET, evidence)


def no_evidence(reason: str) -> Verdict:
    return Verdict(NO_EVIDENCE, reason)
