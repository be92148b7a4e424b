"""The verdict: whether a screener meets the policy's standard, apart from where it was cut."""

from typing import Any

import numpy as np
import pandas as pd

from rt_platform.analysis.evidence.verdict import MET, NO_EVIDENCE, NOT_MET
from rt_platform.analysis.screener.criteria import Outcome
from rt_platform.analysis.screener.rates import at_every_cut, rates
from rt_platform.base.policy.screening import Screening

# An interval that just clears its target on average does so in half of years. This many times the
# children make that four years in five.
FOR_POWER = ((1.96 + 0.84) / 1.96) ** 2


def targets(standard: Screening) -> dict[str, float]:
    return {
        "sensitivity": standard.min_sensitivity,
        "specificity": standard.min_specificity,
        "auc": standard.min_auc,
    }


def cut_suits(flag_rate: float, base_rate: float, standard: Screening) -> bool:
    """Whether a perfect screener that flagged this share could meet the standard."""
    enough = flag_rate >= standard.min_sensitivity * base_rate
    return bool(enough and 1 - flag_rate >= standard.min_specificity * (1 - base_rate))


def verdict(
    issued: pd.DataFrame,
    outcome: Outcome,
    untaught: Outcome | None,
    standard: Screening,
    *,
    may_move: bool,
) -> dict[str, Any]:
    """The verdict's columns for `issued`, which is the one row of rates on this outcome.

    If the cut does not suit and `may_move`, the standard is met if any cut meets it, and missed if
    every cut misses it. It is missed only if it is on `untaught` too.
    """
    row = issued.iloc[0]
    suits = cut_suits(row["flag_rate"], row["base_rate"], standard)
    moved = may_move and not suits

    def on_offer(criterion: Outcome) -> pd.DataFrame:
        flags, score = criterion.children[["flagged"]], criterion.children["score"]
        return at_every_cut(criterion, score) if moved else rates(criterion, flags, score)

    cuts = on_offer(outcome) if moved else issued
    to_meet, as_tested = _growth_to_settle(cuts, standard)
    to_miss = as_tested
    if untaught and np.isfinite(as_tested):
        to_miss = max(as_tested, _growth_to_settle(on_offer(untaught), standard)[1])
    found: dict[str, Any] = _best(cuts, standard) if moved else {}
    found |= {"cut_suits": suits, "teaching_may_explain": as_tested < 1 <= to_miss}
    n, growth = row["n"], min(to_meet, to_miss)
    if n >= standard.min_students and growth < 1:
        return found | {"standard": MET if to_meet < 1 else NOT_MET}
    more = np.ceil(max(FOR_POWER * growth * n, standard.min_students) - n)
    return found | {"standard": NO_EVIDENCE, "more_pat_needed": more if more < 1e9 else np.nan}


def _growth_to_settle(cuts: pd.DataFrame, standard: Screening) -> tuple[float, float]:
    """How many times as many children it takes for some cut to be met, and for all to be missed.

    The estimates are taken to stay, and an interval to narrow with the root of that number. Under
    1, it is so already.
    """
    wanted = targets(standard)
    value, lower, upper = (
        cuts[[name + end for name in wanted]].to_numpy(float) for end in ("", "_lower", "_upper")
    )
    lead = value - list(wanted.values())
    with np.errstate(divide="ignore", invalid="ignore"):
        to_clear = np.where(lead > 0, ((value - lower) / lead) ** 2, np.inf)
        to_fall_short = np.where(lead < 0, ((upper - value) / lead) ** 2, np.inf)
    return to_clear.max(axis=1).min(), to_fall_short.min(axis=1).max()


def _best(cuts: pd.DataFrame, standard: Screening) -> dict[str, float]:
    """The cut whose weaker lower limit, of sensitivity and specificity, is best for its target."""
    lead = np.minimum(
        cuts["sensitivity_lower"] - standard.min_sensitivity,
        cuts["specificity_lower"] - standard.min_specificity,
    )
    if lead.isna().all():
        return {}
    best = cuts.loc[lead.idxmax()]
    return {f"best_{name}": best[name] for name in ("cut", "sensitivity", "specificity")}
