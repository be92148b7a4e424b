"""Which PAT types enter the packs, and whose percentiles are trusted."""

import pandas as pd

from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.outcomes import MISSING_TYPE

TYPE_GATE_POLICY = ("outcomes.pat_types", "outcomes.include_missing_type")


def type_gate(policy: Policy) -> dict[str, bool]:
    """Each known type, and whether it is included."""
    named = {name: pat_type.included for name, pat_type in policy.outcomes.pat_types.items()}
    return {**named, MISSING_TYPE: policy.outcomes.include_missing_type}


def included_types(policy: Policy) -> list[str]:
    return [name for name, included in type_gate(policy).items() if included]


def type_gate_counts(records: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    included = pd.Series(type_gate(policy), name="included").rename_axis("pat_type")
    counts = records.groupby("pat_type")["student_id"].agg(n_records="size", n_students="nunique")
    return counts.reindex(included.index, fill_value=0).assign(included=included).reset_index()


def trusted_frames(policy: Policy) -> list[str]:
    """The frames, named as `frame_names` does, whose percentiles may decide anchor truth."""
    return [
        f"{pat_type} in {year_level}"
        for pat_type, year_levels in policy.outcomes.anchor_truth.trusted_frames.items()
        for year_level in year_levels
    ]


def frame_names(records: pd.DataFrame) -> pd.Series:
    return records["pat_type"] + " in " + records["year_level"]
