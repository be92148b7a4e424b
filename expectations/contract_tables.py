"""Checks on what the contract's own code made: they catch a wrong mask, row or bound.

Each states the rule afresh on the finished table, and shares no constant with the code it judges.
"""

from rt_platform.base.policy.model import Policy
from rt_platform.expectations.rule import (
    A_DEFECT,
    Expect,
    Rule,
    among,
    at_least,
    between,
    equal,
    never,
    not_null,
    null,
    over,
    true,
)

_SECONDS_BELOW_AND_ABOVE = {
    "nearest": (0.5, 0.5),
    "floor": (0, 1),
    "ceiling": (1, 0),
    "exact": (0, 0),
}
_ROUNDING_ERROR = 1e-9
_AT_A_ROW = "{source_file}, row {source_row}"
_AT_AN_ITEM = "{probe}, item {item_id}"


def _clean_rows_are_inside(policy: Policy) -> list[Expect]:
    inside = [
        null("skipped_as"),
        among("is_practice", [False]),
        not_null("attempted_score"),
        among("timing", ["timed"]),
        null("legacy_form"),
    ]
    return [each.where("entered_as", "==", "clean") for each in inside]


def _reasons_are_true(policy: Policy) -> list[Expect]:
    borne_out = {
        "practice": true("is_practice"),
        "speed_anchor": among("timing", ["anchor"]),
        "untimed": among("timing", ["untimed"]),
        "deferred": among("timing", ["deferred"]),
        "legacy_form": not_null("legacy_form"),
        "not_scorable": null("attempted_score"),
        "missing_rt": null("rt_sec"),
        "zero_rt": among("rt_sec", [0]),
    }
    return [
        *(each.where("entered_as", "==", reason) for reason, each in borne_out.items()),
        among("entered_as", ["clean", *borne_out]).where_blank("skipped_as"),
    ]


def _near(column: str, value: float) -> Expect:
    return between(column, value - _ROUNDING_ERROR, value + _ROUNDING_ERROR)


def _bounds_follow_the_convention(policy: Policy) -> list[Expect]:
    below, above = _SECONDS_BELOW_AND_ABOVE[policy.responses.rounding]
    return [
        _near("sec_below", below).where("rt_lower", ">", 0),
        between("sec_below", None, below + _ROUNDING_ERROR),
        _near("sec_above", above).where("sec_to_cap", ">", 0),
        null("sec_above").where("sec_to_cap", "<=", 0),
        not_null("sec_above").where("sec_to_cap", ">", 0),
    ]


def _flags_follow_their_cuts(policy: Policy) -> list[Expect]:
    cut = policy.rapid.legacy_cut_sec
    return [
        between("rt_sec", None, cut).where("rapid_j2a", "==", True),
        between("rt_sec", cut, None, strict_min=True).where("rapid_j2a", "==", False),
        at_least("threshold", "rt_sec").where("rapid_j2b", "==", True),
        over("rt_sec", "threshold").where("rapid_j2b", "==", False),
    ]


RULES = (
    Rule(
        "ledger_reconciles",
        ("clean_rt_rows",),
        "Each delivered file and row is among the clean rows or the excluded, exactly once.",
        "ledger",
        among("n_entries", [1]),
        f"{_AT_A_ROW} is among the clean and excluded rows {{n_entries}} times.",
        A_DEFECT,
    ),
    Rule(
        "clean_rows_meet_the_contract",
        ("clean_rt_rows",),
        "Every clean row is a scorable answer to a timed probe, and not practice or a legacy form.",
        "ledger",
        _clean_rows_are_inside,
        f"{_AT_A_ROW} is among the clean rows, and is outside the contract.",
        A_DEFECT,
    ),
    Rule(
        "exclusions_are_true",
        ("clean_rt_rows",),
        "Every excluded row is what its reason says.",
        "ledger",
        _reasons_are_true,
        f"{_AT_A_ROW} is excluded as {{entered_as}}, which it is not.",
        A_DEFECT,
    ),
    Rule(
        "clean_times_are_known",
        ("clean_rt_rows",),
        "No clean row has a zero or missing time.",
        "clean_rt_rows",
        (not_null("rt_sec"), never("rt_sec", [0])),
        f"{_AT_AN_ITEM}: a clean row has a zero or missing time.",
        A_DEFECT,
    ),
    Rule(
        "no_row_lost",
        (
            "responses",
            "late_responses",
            "clean_rt_rows",
            "rounding_bounds",
            "item_p05_thresholds",
            "rapid_flags",
        ),
        "It accounts for as many rows as it read.",
        "totals",
        equal("n_read", "n_made"),
        "{n_read:,} rows were read, and {n_made:,} are accounted for.",
        A_DEFECT,
    ),
    Rule(
        "bounds_hold_the_time",
        ("rounding_bounds",),
        "Each recorded time lies between its bounds.",
        "rounding_bounds",
        (at_least("rt_sec", "rt_lower"), at_least("rt_upper", "rt_sec")),
        f"{_AT_AN_ITEM}: a time lies outside its bounds.",
        A_DEFECT,
    ),
    Rule(
        "bounds_follow_the_convention",
        ("rounding_bounds",),
        "The bounds are those of the policy's rounding, and only a capped time has no upper one.",
        "widths",
        _bounds_follow_the_convention,
        f"{_AT_AN_ITEM}: a time's bounds are not those of the policy's rounding and cap.",
        A_DEFECT,
    ),
    Rule(
        "threshold_is_the_lesser_percentile",
        ("item_p05_thresholds",),
        "No threshold is over its item's or its family's 5th percentile, or out of order.",
        "item_p05_thresholds",
        (
            at_least("item_p05_rt", "threshold"),
            at_least("family_p05_rt", "threshold"),
            at_least("threshold", "threshold_lower"),
            at_least("threshold_upper", "threshold"),
        ),
        f"{_AT_AN_ITEM}: the threshold is out of order with its percentiles.",
        A_DEFECT,
    ),
    Rule(
        "thresholds_have_the_items",
        ("item_p05_thresholds",),
        "Frozen thresholds cover most of the responses to each probe.",
        "new_items",
        between("new_share", None, 0.5),
        "{term}, {probe}: {new_share:.0%} of the rows are on items that the frozen calibration "
        "lacks. Their thresholds come from their own rows, and move as more arrive.",
        "To hold them still, take the cohort out of calibration.frozen, run, and freeze again.",
        blocking=False,
    ),
    Rule(
        "thresholds_recompute",
        ("item_p05_thresholds",),
        "Unless it is frozen, each threshold is the one that pandas' own quantiles give.",
        "recomputed",
        (_near("gap_sec", 0),),
        f"{_AT_AN_ITEM}: the threshold is {{gap_sec:g}} s from the lesser 5th percentile.",
        A_DEFECT,
    ),
    Rule(
        "flags_follow_their_cuts",
        ("rapid_flags",),
        "A row is flagged exactly when its time is no more than the flag's cut.",
        "beside_thresholds",
        _flags_follow_their_cuts,
        f"{_AT_AN_ITEM}: a row's flag disagrees with its time.",
        A_DEFECT,
    ),
)
