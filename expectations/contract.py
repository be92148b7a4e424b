"""The RT contract: what blocks a term's responses, and what blocks only its clean rows."""

from rt_platform.base.inputs.cells import NUMBER_ADVICE
from rt_platform.base.policy.model import Policy
from rt_platform.expectations.rule import LOCATED, Expect, Rule, expect, true

_OR_SET_ASIDE = "To go on without the file, list it under [[responses.set_aside]] in policy.toml."


def _row_rule(
    asset: str,
    name: str,
    description: str,
    column: str,
    problem: str,
    remedy: str,
    *,
    blocking: bool = True,
) -> Rule:
    """A rule on the build's evidence about single rows, which has a column of the rule's name."""
    located = f"{LOCATED}: {problem}."
    return Rule(
        name,
        (asset,),
        description,
        "rows",
        true(name),
        located,
        remedy,
        column,
        "responses",
        blocking,
    )


_CELLS = (
    *(
        _row_rule(
            "responses",
            f"{column}_present",
            f"Every row has its {column}.",
            column,
            "the id is blank",
            f"Fill it in, or remove the row if it is a note or a total. {_OR_SET_ASIDE}",
        )
        for column in ("student_id", "item_id")
    ),
    *(
        _row_rule(
            "responses",
            f"{column}_known",
            f"Every row's {words} is one that the policy names.",
            column,
            f"the {words} is blank or unknown",
            f"Correct it, or add it under [{column}s] in policy.toml, as a {words} of its own or "
            "to another's aliases.",
        )
        for column, words in (("year_level", "year level"), ("probe", "probe"))
    ),
    _row_rule(
        "responses",
        "score_readable",
        "Every score is a number or blank.",
        "score",
        "the score is not a number that can be read in one way only",
        NUMBER_ADVICE,
    ),
    _row_rule(
        "responses",
        "score_in_range",
        "Scores are 0 or 1, or from 0 to 1 on a continuous probe.",
        "score",
        "the score is outside its range",
        "Use 0 or 1, and leave a row that cannot be scored blank. For a probe with scores between "
        'those, set scoring = "continuous" under [probes] in policy.toml.',
    ),
    _row_rule(
        "responses",
        "position_readable",
        "Every position is a whole number from 1, or blank.",
        "position",
        "the position is not a whole number from 1",
        "Number the items from 1 in the order shown, or leave the cell blank.",
    ),
    *(
        _row_rule(
            "responses",
            f"{column}_readable",
            f"Every {column} is true, false or blank.",
            column,
            "the cell is neither true nor false",
            "Write TRUE or FALSE, Yes or No, or 1 or 0.",
        )
        for column in ("is_attempted", "is_practice")
    ),
)

_BETWEEN_ROWS = (
    Rule(
        "repeats_agree",
        ("responses",),
        "No two rows for one student, probe and item differ, times aside.",
        "rows",
        true("repeats_agree"),
        "{source_file}, row {source_row}, column {differs_in}: the row differs from "
        "{original_file}, row {original_row}, which is for the same student, probe and item.",
        "Keep the right row and remove the other. A correction must replace the file that it "
        "corrects, not lie beside it.",
    ),
    _row_rule(
        "responses",
        "one_year_level",
        "A student is in one year level in a term.",
        "year_level",
        "this student is in another year level in {student_file}, row {student_row}",
        "Correct the year level, or the id if these are two children.",
    ),
    _row_rule(
        "responses",
        "ids_spelt_alike",
        "No two files have ids that differ only in leading zeros or case.",
        "student_id",
        "but for leading zeros or case, the id is that of {lookalike_file}, row {lookalike_row}",
        "They count as two students. If they are one, export the file again with ids as text.",
        blocking=False,
    ),
)

_FILES = (
    Rule(
        "delivery_not_empty",
        ("responses",),
        "Every delivered file has rows.",
        "files",
        true("has_rows"),
        "{source_file}, row 2, every column: the delivery is empty, with no rows below its header.",
        f"Export it again, or remove it. {_OR_SET_ASIDE}",
    ),
    Rule(
        "last_line_ended",
        ("responses",),
        "Every text file ends with a line end, as a whole export does.",
        "files",
        true("is_ended"),
        "{source_file} stops without a line end after {n_rows:,} rows, so it may be cut short.",
        "Compare its size with the original's. If it is whole, nothing need be done.",
        blocking=False,
    ),
    Rule(
        "named_columns_found",
        ("responses",),
        "Every optional column that the policy gives a header for is in every file.",
        "files",
        true("has_named_columns"),
        "{source_file}, column {unfound}: no header matches the policy's, so it is read as blank.",
        "Check the spelling under [responses.columns] in policy.toml.",
        blocking=False,
    ),
    Rule(
        "no_file_set_aside",
        ("responses",),
        "The term's results rest on all of its files.",
        "files",
        true("is_used"),
        "{source_file} is set aside, with its {n_rows:,} rows.",
        "When its replacement arrives, remove its [[responses.set_aside]] entry from policy.toml.",
        blocking=False,
    ),
)


def _plausible_median(policy: Policy) -> list[Expect]:
    low, high = policy.responses.min_median_rt_sec, policy.responses.max_median_rt_sec
    column = "median_rt_sec"
    return [expect("ExpectColumnValuesToBeBetween", column=column, min_value=low, max_value=high)]


def _few_times_lost(policy: Policy) -> list[Expect]:
    most = policy.responses.max_lost_rt_share
    return [expect("ExpectColumnValuesToBeBetween", column="lost_share", max_value=most)]


_TIMES = (
    _row_rule(
        "clean_rt_rows",
        "time_column_present",
        "Every file with a timed probe has one time column.",
        "rt",
        "the row needs a time, and the file has no time column, or more than one",
        "Export it with one, or give its header as rt under [responses.columns] in policy.toml.",
    ),
    _row_rule(
        "clean_rt_rows",
        "time_readable",
        "Every time is a finite number or blank.",
        "rt",
        "the time is not a finite number that can be read in one way only",
        NUMBER_ADVICE,
    ),
    _row_rule(
        "clean_rt_rows",
        "time_not_negative",
        "No time is negative.",
        "rt",
        "the time is negative",
        "Correct it, or leave the cell blank if the time is unknown.",
    ),
    _row_rule(
        "clean_rt_rows",
        "repeats_agree_in_time",
        "A repeated row has the time of the row that it repeats.",
        "rt",
        "an earlier row for this student, probe and item is the same but for its time",
        "Keep the row with the right time and remove the other.",
    ),
    _row_rule(
        "clean_rt_rows",
        "times_are_whole",
        "Times are whole seconds, unless the policy says that they are exact.",
        "rt",
        "the time has a fraction of a second, and the policy says that times are rounded",
        'Set rounding = "exact" under [responses] in policy.toml, or export whole seconds.',
    ),
    Rule(
        "median_time_plausible",
        ("clean_rt_rows",),
        "Each timed probe's median time, and each file's, lies within the policy's limits.",
        "medians",
        _plausible_median,
        f"{LOCATED}: the time is typical of {{subject}}, whose median is an implausible "
        "{median_rt_sec:,g} s.",
        'Set rt_unit under [responses] in policy.toml to the export\'s unit, "s" or "ms". If the '
        "times are right, change max_median_rt_sec or min_median_rt_sec there.",
        "rt",
        "responses",
    ),
    Rule(
        "few_times_lost",
        ("clean_rt_rows",),
        "Few of a timed probe's scorable rows have a zero or missing time.",
        "lost_times",
        _few_times_lost,
        f"{LOCATED}: the time is zero or missing, as in "
        "{lost_share:.1%} of the scorable rows of {probe}.",
        "Export the times again, or raise max_lost_rt_share under [responses] in policy.toml.",
        "rt",
        "responses",
    ),
    Rule(
        "ledger_reconciles",
        ("clean_rt_rows",),
        "Delivered rows equal clean rows plus excluded rows.",
        "totals",
        expect("ExpectColumnPairValuesToBeEqual", column_A="delivered", column_B="accounted_for"),
        "{delivered:,} rows were delivered, but {clean:,} are clean and {excluded:,} excluded.",
        "The fault is in rt-platform, not in the delivery: please report it.",
    ),
)

RULES = (*_CELLS, *_BETWEEN_ROWS, *_FILES, *_TIMES)
