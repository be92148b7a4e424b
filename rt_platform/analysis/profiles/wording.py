"""What each label means, and how it must not be used. These words go wherever the label goes."""

from typing import NamedTuple

import pandas as pd


class Wording(NamedTuple):
    meaning: str
    misuse_warning: str


PROFILES = {
    "efficient_accurate": Wording(
        "Got most reached items right, without being among the slowest.",
        "Not a prize for speed, and no better than slow_accurate. Do not use it to rank children, "
        "to pick them for extension or to urge others to hurry.",
    ),
    "slow_accurate": Wording(
        "Got most reached items right, and took longer over them than most children.",
        "Not a weakness. Never lower a score, band or group because of it: a timed total may "
        "understate what this child knows.",
    ),
    "rapid_risk": Wording(
        "Gave several unusually quick answers, and those were often wrong.",
        "A reason to check the sitting, and no more. It does not show carelessness, cheating or "
        "low ability: a stray tap or misheard instruction looks the same. Do not discipline, "
        "rescore or intervene on it.",
    ),
    "slow_low_accuracy": Wording(
        "Took longer than most children, and often answered wrongly.",
        "Not a diagnosis, and no measure of effort. It rests on a few items; do not set support "
        "or expectations from it without the teacher's own evidence.",
    ),
    "completion_constrained": Wording(
        "Left more items unreached than most children, though accuracy was not low.",
        "Unreached items are not wrong answers. The log cannot tell an interruption or a device "
        "fault from a careful pace, so ask what happened before reading anything into the total.",
    ),
    "inconclusive": Wording(
        "There is too little evidence, or it fits no profile.",
        "This is the absence of a label. Read it as neither a concern nor an all-clear.",
    ),
}

ADVERSE = ("rapid_risk", "slow_low_accuracy")

# In the order in which they are tried: the rule's name, and the profile that it gives.
REASONS = {
    "too_little_evidence": "inconclusive",
    "rapid_pattern_and_accuracy_not_high": "rapid_risk",
    "no_cuts": "inconclusive",
    "slow_and_high_accuracy": "slow_accurate",
    "high_trailing_and_accuracy_not_low": "completion_constrained",
    "slow_and_low_accuracy": "slow_low_accuracy",
    "high_accuracy": "efficient_accurate",
    "no_clear_pattern": "inconclusive",
}

AUDIT_COHORTS = {
    "slow_accurate": "Slow, with high reached accuracy.",
    "fast_low_accuracy": "Fast, with low reached accuracy.",
    "rapid_risk": "A rapid pattern under the J2b flag, and accuracy that is not high.",
    "high_trailing_high_accuracy": "A high trailing rate, with high reached accuracy.",
    "rapid_risk_legacy": "As rapid_risk, under the legacy flag; for comparison only.",
}


def with_wording(labelled: pd.DataFrame) -> pd.DataFrame:
    """Add each row's meaning and misuse warning, as categoricals: the texts are long."""
    texts = pd.DataFrame(list(PROFILES.values()), index=list(PROFILES)).astype("category")
    return labelled.join(texts, on="profile")
