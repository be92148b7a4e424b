"""Checks on the outcome inputs, the type gate, the packs and the anchor-truth policy."""

from rt_platform.base.inputs.cells import DATE_ADVICE, NUMBER_ADVICE
from rt_platform.expectations.rule import (
    A_DEFECT,
    Delivered,
    Rule,
    among,
    at_least,
    between,
    equal,
    expect,
    not_null,
    null,
    readable,
    true,
)
from rt_platform.expectations.sampling import gate_rules
from rt_platform.outcomes.tables.anchor import TRUTH_SOURCES
from rt_platform.outcomes.type_gate import included_types, trusted_frames, type_gate

_RECORDS = Delivered("pat_records", "results", "pat")
_RATED = Delivered("teacher_ratings", "results", "ratings")
_ROSTER = Delivered("roster", "results", "roster")
_OR_A_CODE = "Correct it, or if it is a code for a missing value, list it in `blanks` under [pat]."
_PACKS = ("outcome_pack_a", "outcome_pack_b")


def _identity_rules(rows: Delivered) -> tuple[Rule, ...]:
    return (
        *(rows.id_present(column, frame="students") for column in ("student_id", "school_id")),
        rows.rule(
            "year_level_known",
            "Every row's year level is one that the policy names.",
            not_null("year_level"),
            "year_level",
            "the year level is blank or unknown",
            "Correct it. In policy.toml, another spelling of a screened year level goes in its "
            "aliases, and `keep` leaves out rows that are of staff or of other year levels.",
            frame="students",
        ),
    )


def _one_row(rows: Delivered, name: str, what: str, otherwise: str = "") -> Rule:
    return rows.rule(
        name,
        f"No two rows differ for one {what}.",
        equal("content", "first_content"),
        "",
        f"it differs from {{other_place}}, which is for the same {what}",
        "Keep the right row and remove the other. A correction replaces the file that it corrects."
        + otherwise,
        frame="repeats",
    )


def _optional_number(rows: Delivered, column: str, otherwise: str = "") -> Rule:
    return rows.rule(
        f"{column}_readable",
        f"Every {column} is a number or blank.",
        readable(column),
        column,
        "it is not a number that can be read in one way only",
        NUMBER_ADVICE + otherwise,
    )


def _optional_date(rows: Delivered, column: str) -> Rule:
    return rows.rule(
        f"{column}_readable",
        f"Every {column} is a date, day first or ISO, or blank.",
        readable(column),
        column,
        "the date is unreadable",
        DATE_ADVICE,
    )


_PAT = (
    *(_optional_number(_RECORDS, column) for column in ("scale_score", "percentile", "se")),
    _RECORDS.rule(
        "tested_on_readable",
        "Every score has a date, day first or ISO.",
        not_null("tested_on"),
        "tested_on",
        "the date is blank or unreadable",
        DATE_ADVICE,
    ),
    _RECORDS.rule(
        "tested_in_year",
        "Every gated sitting is near this school year.",
        lambda policy: [between("distance_days", 0, policy.outcomes.max_record_days)],
        "tested_on",
        "the date is further from this year's reference date than outcomes.max_record_days",
        "Correct the date, or move the record to the folder of its own year.",
    ),
    _RECORDS.rule(
        "pat_type_known",
        "Every PAT type is one that the type gate includes or excludes.",
        lambda policy: [not_null("pat_type"), among("pat_type", type_gate(policy))],
        "pat_type",
        "the PAT type is unknown",
        "Correct it, or add it under [outcomes.pat_types] in policy.toml, as a type that is "
        "included or not, or to another's aliases. List the usual types there too.",
    ),
    _RECORDS.rule(
        "scale_score_plausible",
        "Every gated scale score is within reach of its year level's norm.",
        lambda policy: [between("norm_sds", 0, policy.outcomes.max_score_distance_sd)],
        "scale_score",
        "the score is more norm SDs from its year level's norm than outcomes.max_score_distance_sd",
        "Correct the score, list it in `blanks` if it is a code for an absence, or correct the "
        "year level's pat_mean and pat_sd in policy.toml.",
    ),
    _RECORDS.rule(
        "percentile_in_range",
        "Every percentile is from 0 to 100.",
        between("percentile", 0, 100),
        "percentile",
        "the percentile is not from 0 to 100",
        _OR_A_CODE,
    ),
    Rule(
        "percentiles_out_of_100",
        ("pat_records",),
        "No PAT type and year level has percentiles that are all 1 or less.",
        "percentile_scales",
        between("highest", 1, None, strict_min=True).where("is_telling", "==", True),
        "{source_file}, column percentile: every percentile of {pat_type} in {year_level} is 1 "
        "or less, so they seem to be shares of 1.",
        "Export them out of 100, as 43 or 43%, or leave them blank.",
    ),
    _RECORDS.rule(
        "se_not_negative",
        "No standard error is negative.",
        between("se", 0, None),
        "se",
        "the standard error is negative",
        _OR_A_CODE,
    ),
    _one_row(_RECORDS, "one_row_per_sitting", "student, type, date and score"),
)

_RATINGS = (
    _optional_number(
        _RATED, "rating", " Give each letter or word its number under [ratings.labels]."
    ),
    _optional_date(_RATED, "rated_on"),
    _RATED.rule(
        "rating_in_range",
        "Every rating is one of the scale's categories.",
        lambda policy: [among("rating", range(1, policy.outcomes.rating_categories + 1))],
        "rating",
        "the rating is not a whole number from 1 to outcomes.rating_categories",
        "Correct it, leave it blank if the child was not rated, or set "
        "outcomes.rating_categories in policy.toml (5 by default).",
    ),
    _one_row(
        _RATED,
        "one_rating_per_student",
        "student",
        " If the child was rated twice, date both ratings in a column rated_on.",
    ),
)

_ACROSS_INPUTS = (
    Rule(
        "year_levels_agree",
        ("outcome_evidence", "outcome_eligibility"),
        "The year's inputs agree on each child's year level.",
        "year_levels",
        equal("year_level", "other_year_level"),
        "{place}, column year_level: the child is in {year_level} here, but in {other_year_level} "
        "in {other_place}.",
        "Correct whichever is wrong: the year level decides which norm a child is judged by.",
    ),
    Rule(
        "ids_spelled_alike",
        ("outcome_eligibility",),
        "No id differs between inputs only in case or leading zeros.",
        "ids",
        equal("student_id", "other_id").where("most_spellings", "==", 1),
        "{place}, column student_id: it differs from an id in {other_place} only in case or "
        "leading zeros, and is taken as another child.",
        "If they are one child, export the file again with its ids formatted as text.",
        blocking=False,
    ),
    Rule(
        "evidence_on_roster",
        ("outcome_eligibility",),
        "Where there is a roster, it lists every child with outcome evidence.",
        "off_roster",
        true("on_roster"),
        "{place}, column student_id: the child is not on the roster, and is kept in the packs.",
        "Correct the id, or add the child to the roster.",
        blocking=False,
    ),
)

_PACK_RULES = (
    Rule(
        "type_gate",
        ("outcome_evidence", *_PACKS, "anchor_truth"),
        "No record of an excluded PAT type is used.",
        "pat_types",
        lambda policy: [among("pat_type", included_types(policy))],
        "Records of {pat_type} were used, which the type gate excludes.",
        A_DEFECT,
    ),
    Rule(
        "counts_reconcile",
        ("outcome_eligibility", *_PACKS, "pack_comparison", "anchor_truth", "anchor_benchmark"),
        "Every count agrees with the eligibility table.",
        "totals",
        expect("ExpectColumnPairValuesToBeEqual", column_A="found", column_B="expected"),
        "There are {found} {quantity}, where {expected} are due.",
        A_DEFECT,
    ),
    Rule(
        "identical_evidence_identical_rows",
        _PACKS,
        "Children with identical evidence have identical rows.",
        "patterns",
        among("n_rows", [1]),
        "Children in {year_level} with the same evidence ({source}) have {n_rows} different rows.",
        A_DEFECT,
    ),
)

_ANCHOR_TRUTH = (
    Rule(
        "percentile_only_where_trusted",
        ("anchor_truth",),
        "A percentile decides truth only in a frame that the policy trusts.",
        "percentile_frames",
        lambda policy: [among("frame", trusted_frames(policy))],
        "Percentiles of {frame} decided truth, but the policy does not trust that frame.",
        A_DEFECT,
    ),
    Rule(
        "truth_has_source",
        ("anchor_truth",),
        "Every truth says which branch of the policy decided it.",
        "anchor_truth",
        lambda _: [not_null("truth_source"), among("truth_source", TRUTH_SOURCES)],
        "A truth from {pat_type} in {year_level} has no source.",
        A_DEFECT,
    ),
    Rule(
        "trusted_frame_reliable",
        ("anchor_truth",),
        "No trusted frame has many impossible pairs of score and percentile.",
        "trusted_frames",
        true("reliable"),
        "{pat_type} in {year_level}, column percentile: {n_impossible} of {n_pairs} percentiles "
        "are too far from the curve of percentile on score for the frame to be trusted.",
        "Ask the provider for corrected percentiles, or take the frame out of "
        "outcomes.anchor_truth.trusted_frames in policy.toml, so that the scale cut decides.",
    ),
)

RULES: tuple[Rule, ...] = (
    *(rule for rows in (_RECORDS, _RATED, _ROSTER) for rule in _identity_rules(rows)),
    Rule(
        "named_columns_found",
        ("pat_records", "teacher_ratings", "roster"),
        "Every optional column that the policy gives a header for is in every file.",
        "headers",
        null("unfound"),
        "{source_file}, column {unfound}: no header matches the policy's, so it is read as blank.",
        "Check its spelling under `columns` in policy.toml.",
        blocking=False,
    ),
    *_PAT,
    *_RATINGS,
    *(_optional_date(_ROSTER, column) for column in ("enrolled_on", "left_on")),
    Rule(
        "some_child_screened",
        ("roster",),
        "The roster has a child of a year level that is screened.",
        "screened",
        between("n_screened", 1, None).where("n_others", ">=", 1),
        "All {n_others:,} rows of the roster are left out, by their year level or by `keep`.",
        "Add the roster's spelling of each screened year level to its aliases in policy.toml, or "
        "correct `keep`.",
    ),
    _ROSTER.rule(
        "other_levels_are_distinct",
        "A year level with no number is left out only if it has three rows or more, in a file "
        "that has every screened level.",
        [among("n_lacking", [0]), between("n_alike", 3, None)],
        "year_level",
        "the year level is unknown, so its rows are left out, and it may be a screened one",
        "If it is, correct it, or add its spelling to that year level's aliases in policy.toml.",
        frame="unnumbered",
        blocking=False,
    ),
    _ROSTER.rule(
        "left_after_enrolling",
        "No enrolment ends before it begins.",
        at_least("left_on", "enrolled_on"),
        "left_on",
        "the child left before they were enrolled",
        "Correct whichever date is wrong, or leave left_on blank if the child has come back.",
    ),
    Rule(
        "names_found",
        ("roster",),
        "Some file has each header of roster.names.",
        "printed",
        true("is_found"),
        'No file has the header "{header}", so workbooks lack that part of each name.',
        "Correct `names` under [roster] in policy.toml.",
        blocking=False,
    ),
    _one_row(
        _ROSTER,
        "one_row_per_student",
        "student",
        " If the child moved, date the enrolments in a column enrolled_on, or set "
        "in_order_of_enrolment = true under [roster] in policy.toml.",
    ),
    *_ACROSS_INPUTS,
    *gate_rules("fit_pack_a", "fit_pack_b"),
    *_PACK_RULES,
    *_ANCHOR_TRUTH,
)
