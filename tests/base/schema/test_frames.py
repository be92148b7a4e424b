from dataclasses import replace

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from rt_platform.base.schema.columns import RT_SEC, STUDENT_ID
from rt_platform.base.schema.frames import column_digest, conform, from_arrow, to_arrow, typed
from rt_platform.base.schema.table import Column, Table

TABLE = Table("t", "", ("student_id",), (STUDENT_ID, RT_SEC.optional()), dictionary_encoded=True)
ROWS = st.dictionaries(st.text("07ab,é", max_size=3), st.none() | st.floats(0, 9), max_size=6)


def frame(rows):
    return conform(TABLE, pd.DataFrame(list(rows.items()), columns=["student_id", "rt_sec"]))


def digests(rows):
    return [column_digest(values) for _, values in frame(rows).items()]


@given(ROWS, ROWS)
def test_digests_are_equal_just_when_the_content_is_whatever_the_row_order(rows, others):
    assert digests(rows) == digests(dict(reversed(rows.items())))
    assert (digests(rows) == digests(others)) == (rows == others)


@given(ROWS, st.booleans())
def test_a_frame_comes_back_from_arrow_as_it_went_in(rows, encoded):
    table = replace(TABLE, dictionary_encoded=encoded)
    given = typed(table, frame(rows))

    pd.testing.assert_frame_equal(from_arrow(table, to_arrow(table, given)), given)


@given(st.lists(st.tuples(st.sampled_from([None, "b", "a"]), st.sampled_from([None, 10, 9]))))
def test_rows_are_in_the_order_of_their_key_with_blanks_last(rows):
    columns = (STUDENT_ID.optional(), Column("n", "integer", "").optional())
    table = Table("t", "", ("student_id", "n"), columns, dictionary_encoded=True)
    given = pd.DataFrame(rows, columns=["student_id", "n"])

    expected = typed(table, given.sort_values(["student_id", "n"], ignore_index=True))

    pd.testing.assert_frame_equal(conform(table, given), expected)


def test_a_removed_childs_id_does_not_linger_among_the_categories():
    remaining = frame({"stays": 1, "leaves": 2}).query("student_id == 'stays'")

    stored = to_arrow(TABLE, conform(TABLE, remaining))

    assert stored["student_id"].chunk(0).dictionary.to_pylist() == ["stays"]
