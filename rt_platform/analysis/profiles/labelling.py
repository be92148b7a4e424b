"""From a child's measures and the term's cuts to audit cohorts and a profile."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rt_platform.analysis.profiles.accuracy import SHAPES, p_below
from rt_platform.analysis.profiles.cuts import CUT_COLUMNS, GROUP, set_cuts
from rt_platform.analysis.profiles.measures import measure
from rt_platform.analysis.profiles.patterns import often_rapid
from rt_platform.analysis.profiles.wording import REASONS
from rt_platform.base.policy.profiles import Profiles

# Predictive checks label each of hundreds of replicates, for which plain arrays are far quicker.
Columns: TypeAlias = pd.DataFrame | Mapping[str, np.ndarray]


def label(
    rows: pd.DataFrame, speeds: pd.DataFrame, reach: pd.DataFrame, rules: Profiles
) -> pd.DataFrame:
    """Profile each person-administration and family, by cuts set on these same children."""
    measures = measure(rows, speeds, reach, rules)
    judged = judge(measures, set_cuts(measures, rules), rules)
    return judged.join(profile(judged))


def judge(measures: pd.DataFrame, cuts: pd.DataFrame, rules: Profiles) -> pd.DataFrame:
    """Add the conditions that cohorts and profiles are made of. A blank cut is never passed."""
    child = measures.merge(cuts[[*GROUP, *CUT_COLUMNS]], on=GROUP, how="left")
    return child.assign(**conditions(child, rules))


def conditions(child: Columns, rules: Profiles) -> dict[str, Any]:
    """Each condition, from measures that have their cuts beside them."""
    # Without a fitted spread, every true accuracy is as likely as any other.
    both = np.nan_to_num([child[shape] for shape in SHAPES], nan=1)
    shapes = np.where(often_rapid(child["n_rows"], child["n_rapid"], rules), both[2:], both[:2])
    not_high = p_below(rules.high_accuracy, child["n_rows"], child["reached_accuracy"], *shapes)
    return {
        "p_accuracy_not_high": not_high,
        "credibly_not_high": not_high >= rules.adverse_probability,
        "sufficient": child["n_rows"] >= rules.min_rows,
        "high_accuracy": child["reached_accuracy"] >= rules.high_accuracy,
        "low_accuracy": child["reached_accuracy"] <= rules.low_accuracy,
        # Where the cuts coincide, as when every speed is the same, nobody stands out.
        "slow": (child["speed"] <= child["slow_max"]) & (child["speed"] < child["fast_min"]),
        "fast": (child["speed"] >= child["fast_min"]) & (child["speed"] > child["slow_max"]),
        "high_trailing": child["trailing_rate"] > child["trailing_cut"],
    }


def audit_cohorts(child: pd.DataFrame) -> pd.DataFrame:
    """Membership of each audit cohort. They may overlap."""
    cohorts = {
        "slow_accurate": child["slow"] & child["high_accuracy"],
        "fast_low_accuracy": child["fast"] & child["low_accuracy"],
        "rapid_risk": child["rapid_pattern"] & ~child["high_accuracy"],
        "high_trailing_high_accuracy": child["high_trailing"] & child["high_accuracy"],
        "rapid_risk_legacy": child["rapid_pattern_legacy"] & ~child["high_accuracy"],
    }
    return pd.DataFrame({name: member & child["sufficient"] for name, member in cohorts.items()})


def profile(child: pd.DataFrame, pattern: str = "rapid_pattern") -> pd.DataFrame:
    """The first rule that applies, as `reason`, and the `profile` that it gives."""
    rules = pd.DataFrame(list(REASONS.items()), columns=["reason", "profile"])
    return rules.iloc[first_reason(child, pattern)].set_axis(child.index)


def first_reason(child: Columns, pattern: str = "rapid_pattern") -> np.ndarray:
    """The place in REASONS of the first rule that applies."""
    rapid, slow_and_low = (
        child[pattern] & ~child["high_accuracy"],
        child["slow"] & child["low_accuracy"],
    )
    applies = {
        "too_little_evidence": ~child["sufficient"] | pd.isna(child["speed"]),
        "rapid_pattern_and_accuracy_not_high": rapid & child["credibly_not_high"],
        "rapid_pattern_but_accuracy_uncertain": rapid,
        "no_cuts": pd.isna(child["slow_max"]),
        "slow_and_high_accuracy": child["slow"] & child["high_accuracy"],
        "high_trailing_and_accuracy_not_low": child["high_trailing"] & ~child["low_accuracy"],
        "slow_and_low_accuracy": slow_and_low & child["credibly_not_high"],
        "slow_but_accuracy_uncertain": slow_and_low,
        "high_accuracy": child["high_accuracy"],
        "no_clear_pattern": np.ones(len(rapid), dtype=bool),
    }
    return np.argmax([applies[reason] for reason in REASONS], axis=0)
