"""What each label means, what to do and what not to. These words go wherever the label goes."""

from typing import NamedTuple

import pandas as pd


class Wording(NamedTuple):
    meaning: str
    teacher_action: str
    misuse_warning: str


PROFILES = {
    "efficient_accurate": Wording(
        "Got most reached items right, without being among the slowest.",
        "Carry on as planned, and choose the next work from what the child knows.",
        "Not a prize for speed, and no better than slow_accurate. Do not use it to rank children, "
        "to pick them for extension or to urge others to hurry.",
    ),
    "slow_accurate": Wording(
        "Got most reached items right, and took longer over them than most children.",
        "Allow time to finish. If the band says at risk, try a few items without a clock before "
        "planning support.",
        "Not a weakness. Never lower a score, band or group because of it: a timed total may "
        "understate what this child knows.",
    ),
    "rapid_risk": Wording(
        "Gave several unusually quick answers, and those were often wrong.",
        "Sit beside the child for a few items, to see that they know what to do and how to answer. "
        "Arrange a resit if they did not.",
        "A reason to check the sitting, and no more. It does not show carelessness, cheating or "
        "low ability: a stray tap or misheard instruction looks the same. Do not discipline, "
        "rescore or intervene on it.",
    ),
    "slow_low_accuracy": Wording(
        "Took longer than most children, and often answered wrongly.",
        "Ask the child to talk through a few items without a clock. If classwork shows the same "
        "difficulty, teach the step at which they stall.",
        "Not a diagnosis, and no measure of effort. It rests on a few items; do not set support "
        "or expectations from it without the teacher's own evidence.",
    ),
    "completion_constrained": Wording(
        "Left more items unreached than most children, though accuracy was not low.",
        "If the child stopped early, ask what happened and consider a resit. If time ran out, "
        "offer the remaining items without a clock.",
        "Unreached items are not wrong answers. The log does not say why a child stopped, so do "
        "not read giving up, or low ability, into the total.",
    ),
    "inconclusive": Wording(
        "There is too little evidence, or it fits no profile.",
        "Do nothing on account of it. Go by the band and by classwork.",
        "This is the absence of a label. Read it as neither a concern nor an all-clear.",
    ),
}

LABELS = tuple(name for name in PROFILES if name != "inconclusive")  # those that can be released
ADVERSE = ("rapid_risk", "slow_low_accuracy")
# Those whose rates a model of times and scores predicts.
CHECKED_PROFILES = ("efficient_accurate", "slow_accurate", *ADVERSE)

# In the order in which they are tried: the rule's name, and the profile that it gives.
REASONS = {
    "too_little_evidence": "inconclusive",
    "rapid_pattern_and_accuracy_not_high": "rapid_risk",
    "rapid_pattern_but_accuracy_uncertain": "inconclusive",
    "no_cuts": "inconclusive",
    "slow_and_high_accuracy": "slow_accurate",
    "high_trailing_and_accuracy_not_low": "completion_constrained",
    "slow_and_low_accuracy": "slow_low_accuracy",
    "slow_but_accuracy_uncertain": "inconclusive",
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
    """Add each row's meaning, action and warning, as categoricals: the texts are long."""
    texts = pd.DataFrame(list(PROFILES.values()), index=list(PROFILES)).astype("category")
    return labelled.join(texts, on="profile")
