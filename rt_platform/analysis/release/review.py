"""Whether what was released still earns its place, on the year in which schools were sent it."""

import pandas as pd

from rt_platform.analysis.evidence.verdict import MET, NO_EVIDENCE, NOT_MET
from rt_platform.analysis.release.gates import in_words
from rt_platform.analysis.release.readiness import readiness
from rt_platform.analysis.screener.cuts import auc_gain
from rt_platform.analysis.screener.jackknife import SCHOOLS


def review_lists(
    children: pd.DataFrame, gates: pd.DataFrame, min_students: int
) -> dict[str, object]:
    """The lists that were sent against M0's. `gates` are the year's own, for their fairness.

    A year's PAT often leaves a real gain unproven, so only no gain at all counts against it.
    """
    gain = auc_gain(children, min_students)
    if unfair := list(gates.query("gate == 'fairness' and status == @NOT_MET")["evidence"]):
        return gain | {"status": NOT_MET, "evidence": unfair[0]}
    if gain.get("resampled") != SCHOOLS:
        return {"status": NO_EVIDENCE, "evidence": "Too few of its schools have PAT."}
    status = MET if gain["gain_lower"] > 0 else NO_EVIDENCE if gain["gain"] > 0 else NOT_MET
    return gain | {"status": status, "evidence": f"{in_words(gain)} That is for the lists as sent."}


def review_labels(gates: pd.DataFrame) -> pd.DataFrame:
    """Each label by this year's own gates."""
    found = readiness(gates)
    return found.assign(evidence=found["lacking"].replace("", "It meets every gate again."))
