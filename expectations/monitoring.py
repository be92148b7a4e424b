"""Warnings about what changed since the term before. None of them blocks."""

from rt_platform.expectations.rule import Rule, true


def _warning(name: str, measure: str, description: str, problem: str, remedy: str) -> Rule:
    return Rule(
        name,
        ("term_changes",),
        description,
        "changes",
        true(measure),
        problem,
        remedy,
        blocking=False,
    )


_ITEM_REMEDY = "Ask whether the item's content, answer key, place or display has changed."

RULES = (
    _warning(
        "no_probe_vanished",
        "probe_students",
        "Each year level has the probes planned for the term, or else those of the term before.",
        "{probe} has no rows in {year_level}.",
        "Ask for the missing export. If forms change by term, list each term's probes under "
        "[monitoring.planned_probes] in policy.toml.",
    ),
    _warning(
        "no_school_vanished",
        "school_students",
        "Every school of the term before has rows.",
        "{school} had students in {previous_term} and has none now.",
        "Ask whether its export is late, or its id has changed. The term_changes table lists them.",
    ),
    _warning(
        "ids_spelt_as_before",
        "respelt_ids",
        "No new student has the id of one who left, but for leading zeros or case.",
        "Students whose id differs from one of {previous_term} only in leading zeros or case: "
        "{current:,.0f}.",
        "They count as new students. If they are not, export the term again with ids as text.",
    ),
    _warning(
        "exclusion_rate_steady",
        "exclusion_rate",
        "No probe has many more repeated, unscored or timeless rows than in the term before.",
        "{current:.0%} of the rows of {probe} in {year_level} are excluded, against "
        "{previous:.0%} in {previous_term}.",
        "See clean_rt_rows.summary for the reasons, and ask whether the export has changed.",
    ),
    _warning(
        "lost_times_steady",
        "lost_rt_rate",
        "No timed probe has many more zero or missing times than in the term before.",
        "{current:.0%} of the scorable rows of {probe} in {year_level} have a zero or missing "
        "time, against {previous:.0%} in {previous_term}.",
        "Ask whether the platform or the devices have changed.",
    ),
    _warning(
        "item_accuracy_steady",
        "item_accuracy",
        "No item's accuracy moved much more than its probe's.",
        "{item_id} of {probe} in {year_level} is {current:.0%} right, against {previous:.0%} in "
        "{previous_term}, and its probe's other items did not move so.",
        _ITEM_REMEDY,
    ),
    _warning(
        "item_time_steady",
        "item_time",
        "No item's time moved much more than its probe's.",
        "{item_id} of {probe} in {year_level} takes {current:.1f} s, against {previous:.1f} s in "
        "{previous_term}, and its probe's other items did not move so.",
        _ITEM_REMEDY,
    ),
)
