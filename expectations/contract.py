"""The RT contract: what blocks a term's responses, and what blocks only its clean rows."""

from collections.abc import Callable

from rt_platform.base.inputs.cells import NUMBER_ADVICE
from rt_platform.base.policy.model import Policy
from rt_platform.contract.clean import WHOLE_WITHIN_SEC
from rt_platform.contract.interpretation import MAX_POSITION
from rt_platform.expectations.rule import (
    LOCATED,
    Delivered,
    Expect,
    Rule,
    among,
    between,
    equal,
    never,
    not_null,
    null,
    readable,
    true,
)

_RESPONSES = Delivered("responses", "rows", "responses")
_CLEAN_ROWS = Delivered("clean_rt_rows", "rows", "responses")
_OR_SET_ASIDE = "To go on without the file, list it under [[responses.set_aside]] in policy.toml."
_IDS_AS_TEXT = "Export the file that a spreadsheet rewrote again, with its ids as text."
_ACCEPT_IDS = (
    'add [[responses.accepted]] to policy.toml, with check = "one_id_for_each_child", the file, '
    "a reason and approved_by."
)


def _named_in_policy(column: str) -> Callable[[Policy], list[Expect]]:
    return lambda policy: [not_null(column), among(column, getattr(policy, f"{column}s"))]


def _score_in_range(policy: Policy) -> list[Expect]:
    continuous = [name for name, probe in policy.probes.items() if probe.continuous]
    binary = [name for name in policy.probes if name not in continuous]
    return [
        *([among("score", [0, 1]).where("probe", "IN", binary)] if binary else []),
        *([between("score", 0, 1).where("probe", "IN", continuous)] if continuous else []),
    ]


_CELLS = (
    *(_RESPONSES.id_present(column, f" {_OR_SET_ASIDE}") for column in ("student_id", "item_id")),
    *(
        _RESPONSES.rule(
            f"{column}_known",
            f"Every row's {words} is one that the policy names.",
            _named_in_policy(column),
            column,
            f"the {words} is blank or unknown",
            f"Correct it, or add it under [{column}s] in policy.toml, as a {words} of its own or "
            "to another's aliases.",
        )
        for column, words in (("year_level", "year level"), ("probe", "probe"))
    ),
    _RESPONSES.rule(
        "score_readable",
        "Every score is a number or blank.",
        readable("score"),
        "score",
        "the score is not a number that can be read in one way only",
        NUMBER_ADVICE,
    ),
    _RESPONSES.rule(
        "score_in_range",
        "Scores are 0 or 1, or from 0 to 1 on a continuous probe.",
        _score_in_range,
        "score",
        "the score is outside its range",
        "Use 0 or 1, and leave a row that cannot be scored blank. For a probe with scores between "
        'those, set scoring = "continuous" under [probes] in policy.toml. List a code for no '
        "answer, such as -99, under `blanks` in [responses].",
    ),
    _RESPONSES.rule(
        "position_readable",
        "Every position is a whole number from 1, or blank.",
        (readable("position"), between("position", 1, MAX_POSITION)),
        "position",
        "the position is not a whole number from 1",
        "Number the items from 1 in the order shown, or leave the cell blank.",
    ),
    _RESPONSES.rule(
        "attempt_readable",
        "Every attempt is a whole number, or blank.",
        readable("attempt"),
        "attempt",
        "the attempt is not a whole number",
        "Number a child's attempts at a probe in the order sat. A blank is the first.",
    ),
    *(
        _RESPONSES.rule(
            f"{column}_readable",
            f"Every {column} is true, false or blank.",
            readable(column),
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
        "No two rows for one student, probe, attempt and item differ, times aside.",
        "repeats",
        null("differs_in"),
        "{source_file}, row {source_row}, column {differs_in}: the row differs from "
        "{original_file}, row {original_row}, which is for the same student, probe and item.",
        "Keep the right row and remove the other. A correction must replace the file that it "
        "corrects, not lie beside it. If one is a resit, number them in a column `attempt`.",
    ),
    _RESPONSES.rule(
        "one_year_level",
        "A student is in one year level in a term.",
        equal("year_level", "student_year_level"),
        "year_level",
        "this student is in another year level in {student_file}, row {student_row}",
        "Correct the year level, or the id if these are two children.",
    ),
    _RESPONSES.rule(
        "one_id_for_each_child",
        "Ids that differ only in leading zeros or case are shown to be two children's.",
        true("are_two_children").where("is_accepted", "==", False),
        "student_id",
        "but for leading zeros or case, the id is that of {other_file}, row {other_row}, and "
        "nothing shows them to be two children",
        f"{_IDS_AS_TEXT} If they are two children, {_ACCEPT_IDS}",
        frame="lookalikes",
    ),
    _RESPONSES.rule(
        "ids_spelt_as_enrolled",
        "No id is on the roster but for leading zeros or case.",
        true("is_accepted"),
        "student_id",
        "the roster has this id only with other leading zeros or case",
        f"{_IDS_AS_TEXT} It may be the roster. If they are two children, {_ACCEPT_IDS}",
        frame="respelt",
    ),
    _RESPONSES.rule(
        "ids_spelt_alike",
        "No two files have ids that differ only in leading zeros or case.",
        equal("source_file", "other_file").where("are_two_children", "==", True),
        "student_id",
        "but for leading zeros or case, the id is that of {other_file}, row {other_row}",
        "They count as two students, since both are enrolled or gave other answers to one probe.",
        frame="lookalikes",
        blocking=False,
    ),
    _RESPONSES.rule(
        "year_level_as_enrolled",
        "No child is delivered in one year level, while the roster and their probes give another.",
        equal("delivered_as", "year_level"),
        "year_level",
        "the child is in {delivered_as}, but the roster and their probes say {year_level}",
        "Their rows are held, and they have no band. Correct the export, or else the roster.",
        frame="misplaced",
        blocking=False,
    ),
)

_FILES = (
    Rule(
        "delivery_not_empty",
        ("responses",),
        "Every delivered file has rows.",
        "files",
        between("n_rows", 1, None).where_blank("set_aside_reason"),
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
        "practice_column_found",
        ("responses",),
        "Where the policy gives a header for is_practice, every file has it.",
        "files",
        true("finds_practice"),
        "{source_file}, column {column}: no header matches, so practice would count in the bands.",
        "Check the spelling under [responses.columns] in policy.toml. If the file has no practice "
        'rows, give it a layout of its own, with constants.is_practice = "false".',
        "is_practice",
        "responses",
    ),
    Rule(
        "named_columns_found",
        ("responses",),
        "Every optional column that the policy gives a header for is in every file.",
        "files",
        null("unfound"),
        "{source_file}, column {unfound}: no header matches the policy's, so it is read as blank.",
        "Check the spelling under [responses.columns] in policy.toml.",
        blocking=False,
    ),
    Rule(
        "no_file_set_aside",
        ("responses",),
        "The term's results rest on all of its files.",
        "files",
        null("set_aside_reason"),
        "{source_file} is set aside, with its {n_rows:,} rows.",
        "When its replacement arrives, remove its [[responses.set_aside]] entry from policy.toml.",
        blocking=False,
    ),
    Rule(
        "no_rows_set_aside",
        ("responses",),
        "The term's results rest on all of its schools, classes, probes and items.",
        "parts_set_aside",
        among("n_rows", [0]),
        "responses.set_aside entry {entry} sets aside {n_rows:,} rows ({names}).",
        "When they are put right, remove the entry from policy.toml.",
        blocking=False,
    ),
    Rule(
        "set_aside_entries_match",
        ("responses",),
        "Every school, class, probe or item that is set aside for the term has rows in it.",
        "parts_set_aside",
        between("n_rows", 1, None),
        "responses.set_aside entry {entry} matches no row ({names}).",
        "Check its spelling in policy.toml. If it is for another term, give it that term.",
        blocking=False,
    ),
)


def _plausible_median(policy: Policy) -> list[Expect]:
    low, high = policy.responses.min_median_rt_sec, policy.responses.max_median_rt_sec
    return [between("median_rt_sec", low, high)]


def _few_times_lost(policy: Policy) -> list[Expect]:
    return [between("lost_share", None, policy.responses.max_lost_rt_share)]


def _whole_times(policy: Policy) -> list[Expect]:
    is_exact = policy.responses.rounding == "exact"
    return [] if is_exact else [between("rt_fraction", 0, WHOLE_WITHIN_SEC)]


_TIMES = (
    _CLEAN_ROWS.rule(
        "time_column_present",
        "Every file with a timed probe has one time column.",
        never("time_fault", ["no_column"]),
        "rt",
        "the row needs a time, and the file has no time column, or more than one",
        "Export it with one, or give its header as rt under [responses.columns] in policy.toml.",
        frame="timed_files",
    ),
    _CLEAN_ROWS.rule(
        "time_readable",
        "Every time is a finite number or blank.",
        never("time_fault", ["unreadable"]),
        "rt",
        "the time is not a finite number that can be read in one way only",
        NUMBER_ADVICE,
    ),
    _CLEAN_ROWS.rule(
        "time_not_negative",
        "No time is negative.",
        between("rt_sec", 0, None),
        "rt",
        "the time is negative",
        "Correct it, or leave the cell blank if the time is unknown.",
    ),
    _CLEAN_ROWS.rule(
        "repeats_agree_in_time",
        "A repeated row has the time of the row that it repeats.",
        never("time_fault", ["repeat_differs"]),
        "rt",
        "an earlier row for this student, probe and item is the same but for its time",
        "Keep the row with the right time and remove the other.",
    ),
    _CLEAN_ROWS.rule(
        "times_are_whole",
        "Times are whole seconds, unless the policy says that they are exact.",
        _whole_times,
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
        'Set rt_unit under [responses] in policy.toml to the export\'s unit, "s" or "ms", or in '
        "the file's own layout. If the times are right, "
        "change max_median_rt_sec or min_median_rt_sec there.",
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
)

RULES = (*_CELLS, *_BETWEEN_ROWS, *_FILES, *_TIMES)
