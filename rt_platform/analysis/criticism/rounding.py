"""How far speeds, flags and profiles move if the platform rounds times in another way.

The J2a and J2b flags compare recorded times with each other or with a fixed cut, so no convention
moves them. J3's flag, the audit cohorts and the profiles rest on T1c, and can move.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import pandas as pd

from rt_platform.analysis.profiles.labelling import audit_cohorts, label
from rt_platform.analysis.profiles.tables import KEY
from rt_platform.base.policy.deliveries import Rounding
from rt_platform.base.policy.profiles import Profiles
from rt_platform.contract.bounds import OFFSETS
from rt_platform.models import RESIDUAL_FLAG


def possible_conventions(rt_sec: pd.Series) -> tuple[Rounding, ...]:
    """Whole seconds could come from any convention, and fractions from `exact` alone."""
    return tuple(OFFSETS) if (rt_sec % 1 == 0).all() else ("exact",)


@dataclass(frozen=True)
class Findings:
    """What follows from one convention's T1c. Each index has a `family` level."""

    speed: pd.Series  # by person-administration and family
    # By kind of label, a boolean column for each label. Flags mark responses, the others children.
    marks: Mapping[str, pd.DataFrame]

    @classmethod
    def of(
        cls, rows: pd.DataFrame, speeds: pd.DataFrame, reach: pd.DataFrame, rules: Profiles
    ) -> Self:
        """`rows` have all three rapid flags, `speeds` are T1c's persons, `reach` is item_reach."""
        children = label(rows, speeds, reach, rules).set_index(list(KEY))
        marks = {
            "flag": rows.set_index("family", append=True)[[RESIDUAL_FLAG]],
            "audit_cohort": audit_cohorts(children),
            "profile": pd.get_dummies(children["profile"]),
        }
        return cls(children["speed"], marks)


def movement(found: Findings, baseline: Findings) -> pd.DataFrame:
    """By family, how far speeds lie from the baseline's, and the shares of labels that differ."""
    speeds = pd.DataFrame({"speed": found.speed, "baseline": baseline.speed}).groupby("family")
    shift = (found.speed - baseline.speed).abs().groupby("family")
    columns = {
        "n": shift.size(),
        "speed_sd": speeds["speed"].std(),
        "correlation": speeds.corr()["baseline"].xs("speed", level=1).clip(-1, 1),
        "mean_abs_shift": shift.mean(),
        "max_abs_shift": shift.max(),
    }
    for kind, marks in found.marks.items():
        now, before = marks.align(baseline.marks[kind], fill_value=False)
        changed = now.ne(before).any(axis="columns")
        columns[f"{kind}_changed"] = changed.groupby("family", observed=True).mean()
    return pd.DataFrame(columns).reset_index(names="family")


def label_movement(found: Findings, baseline: Findings) -> pd.DataFrame:
    """By family and label, how many have it, and how many gained or lost it."""
    tables = []
    for kind, marks in found.marks.items():
        now, before = marks.align(baseline.marks[kind], fill_value=False)
        counted = {"n": now, "n_gained": now & ~before, "n_lost": before & ~now}
        totals = pd.DataFrame(
            {name: c.groupby("family", observed=True).sum().stack() for name, c in counted.items()}
        )
        tables.append(totals.reset_index(names=["family", "label"]).assign(kind=kind))
    return pd.concat(tables, ignore_index=True)
