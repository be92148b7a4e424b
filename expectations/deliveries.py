"""Checks that a delivered file is what the policy takes it for."""

from rt_platform.base.policy.model import Policy
from rt_platform.expectations.rule import Expect, Rule, at_least, between
from rt_platform.outcomes.type_gate import included_types

# Fewer could be a pair of siblings who moved, in a small file of their own.
MIN_CHILDREN_AGAINST_THE_ROSTER = 3
_OF_CHILDREN = ("responses", "late_responses", "pat_records", "teacher_ratings")
_OWN_LAYOUT = "give the file a layout of its own in policy.toml; `rt-platform check FILE` helps"


def _excluded_types_are_carried(policy: Policy) -> list[Expect]:
    excluded = sorted(policy.outcomes.pat_types.keys() - included_types(policy))
    return [between("n_rows", 1, None).where("named", "IN", excluded)] if excluded else []


RULES = (
    Rule(
        "file_has_scores",
        _OF_CHILDREN,
        "Every file has at least one score or rating.",
        "files",
        between("n_scores", 1, None),
        "{source_file}: none of its {n_rows:,} rows has a score or rating.",
        "Export it again once it is marked, name the right column in policy.toml, or take the "
        "file out of the inbox.",
    ),
    Rule(
        "roster_agrees",
        _OF_CHILDREN,
        "The roster does not give most of a file's children another year level or school.",
        "roster_counts",
        at_least("n_alike", "n_other").where("n_other", ">=", MIN_CHILDREN_AGAINST_THE_ROSTER),
        "{source_file}, column {column}: the roster says otherwise for {n_other:,} of the "
        "{n_children:,} children whom both list.",
        f"Correct whichever is wrong. If the value is a constant for all files, {_OWN_LAYOUT}.",
    ),
    Rule(
        "year_level_as_named",
        (*_OF_CHILDREN, "roster"),
        "No file takes the input's constant year level while its name or title gives another.",
        "year_levels_named",
        between("n_rows", 1, None),
        "{source_file}, column year_level: its name or title says {named}, and the constant for "
        "all files says otherwise.",
        f"To say which is right, {_OWN_LAYOUT}.",
    ),
    Rule(
        "pat_type_as_named",
        ("pat_records",),
        "No file's name or title gives an excluded PAT type that its rows do not carry.",
        "pat_types_named",
        _excluded_types_are_carried,
        "{source_file}, column pat_type: its name or title says {named}, which the type gate "
        "excludes, and none of its rows is of that type.",
        f"To take the type from there, {_OWN_LAYOUT}.",
    ),
)
