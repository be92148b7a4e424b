"""The same responses, delivered in each form."""

import gzip
import io

import pandas as pd
import pytest
from hypothesis import Phase, settings
from hypothesis import given as for_any
from hypothesis import strategies as st
from xlsxwriter import Workbook

from rt_platform.base.inputs import cells
from rt_platform.base.inputs.delivery import read_files
from rt_platform.base.inputs.wanted import Wanted
from rt_platform.base.policy.model import Policy
from rt_platform.errors import InputError
from support.contract import HEADER, TERM, delivered, export, given
from support.inputs import values, workbook, zipped

ITEM = r"(?P<item_id>(?P<probe>.+)_\d+)"
WIDE = {"wide": {"score": f"{ITEM} score", "rt": f"{ITEM} rt"}}
LAYOUTS = [
    {"files": r"(?P<year_level>\w+) - (?P<probe>[\w-]+)\.csv"},
    {"files": "sheets", "sheets": "Test (?P<probe>.+)"},
    WIDE,
]
POLICY = {"responses": {"layouts": LAYOUTS}, "bands": {"min_students": 2}}
CHILD = ["student_id", "school_id", "year_level"]
ITEMS = [(probe, f"{probe}_{n}") for probe in ("AADD", "MQ1-10", "BNL0-20") for n in (1, 2, 3)]
# An item that was not delivered, or one with a score, a time, or both.
CELLS = st.sampled_from([("", ""), ("", "4"), ("1", ""), ("0", "0"), ("0", "7"), ("1", "3")])


@st.composite
def responses(draw):
    rows = []
    for n in range(draw(st.integers(4, 9))):
        child = (f"00{n}", f"s{n % 3}", ("foundation", "year1")[n % 2])
        cells = [("1", "2"), *(draw(CELLS) for _ in ITEMS[1:])]
        rows += [
            (*child, *item, *cell) for item, cell in zip(ITEMS, cells, strict=True) if any(cell)
        ]
    return pd.DataFrame(rows, columns=[*CHILD, "probe", "item_id", "score", "rt"])


def forms(long):
    text = long.to_csv(index=False)
    wide = long.pivot(index=CHILD, columns="item_id", values=["score", "rt"])
    wide = wide.set_axis([f"{item} {name}" for name, item in wide], axis="columns").reset_index()
    by_test = {
        f"{level} - {probe}.csv": rows.drop(columns=["year_level", "probe"]).to_csv(index=False)
        for (level, probe), rows in long.groupby(["year_level", "probe"])
    }
    by_sheet = {
        f"Test {probe}": [
            list(long.columns.drop("probe")),
            *rows.drop(columns="probe").to_numpy().tolist(),
        ]
        for probe, rows in long.groupby("probe")
    }
    return {
        "long": {"a.csv": text},
        "gzipped": {"a.csv.gz": gzip.compress(text.encode())},
        "wide": {"a.csv": wide.to_csv(index=False, na_rep="NA")},
        "wide Parquet": {"a.parquet": wide.to_parquet()},
        "by test": by_test,
        "zipped": {"a.zip": zipped(by_test)},
        "by sheet": {"sheets.xlsx": workbook(**by_sheet)},
    }


@settings(max_examples=3, phases=[Phase.generate])
@for_any(responses())
def test_every_form_gives_the_same_bands_and_clean_rows_and_accounts_for_all(
    tmp_path_factory, long
):
    expected = None
    for form, files in forms(long).items():
        term = given(tmp_path_factory.mktemp("form"), files, POLICY)
        made = term.build("responses", "clean_rt_rows", "score_m0", "live_bands")
        expected = expected or made
        for table in ("live_bands", "clean_rt_rows", "clean_rt_rows.summary"):
            pd.testing.assert_frame_equal(made[table], expected[table], obj=f"{form}: {table}")
        places = made["responses"][["source_file", "source_row", "source_column"]]
        assert len(places.drop_duplicates()) == len(long), form
        assert len(made["clean_rt_rows"]) + len(made["clean_rt_rows.excluded"]) == len(long), form
        assert made["responses.files"]["n_rows"].sum() == len(long), form
    assert expected["live_bands"]["band"].notna().any()


HABITS = {
    "merged school": None,
    "formatted id": None,
    "percent score": None,
    "escaped id": None,
    "filtered": "the row is hidden",
    "merged score": "the cell is merged",
}


def kept_by_a_school(long, habits):
    stream = io.BytesIO()
    with Workbook(stream) as book:
        sheet, zeros, percent = (
            book.add_worksheet(),
            *(book.add_format({"num_format": code}) for code in ('"0"00', "0%")),
        )
        sheet.write_row(0, 0, long.columns)
        for _, child in long.groupby("student_id"):
            first, last = child.index[0] + 1, child.index[-1] + 1
            for row, typed in enumerate(child.itertuples(index=False), start=first):
                sheet.write_row(row, 0, typed)
                if "escaped id" in habits:
                    sheet.write(row, 0, f"{typed.student_id}\r\n")
                if "formatted id" in habits and row % 2:
                    sheet.write(row, 0, int(typed.student_id), zeros)
                if "percent score" in habits and typed.score:
                    sheet.write(row, 5, int(typed.score), percent)
            if "merged school" in habits and first < last:
                sheet.merge_range(first, 1, last, 1, child["school_id"].iloc[0])
        if "merged score" in habits:
            sheet.merge_range(1, 5, 2, 5, 1)
        sheet.set_row(2, options={"hidden": "filtered" in habits})
    return stream.getvalue()


@settings(max_examples=12, phases=[Phase.generate])
@for_any(responses(), st.sets(st.sampled_from(list(HABITS)), min_size=1))
def test_a_workbook_as_a_school_keeps_it_gives_the_clean_rows_or_names_the_cause(
    tmp_path_factory, long, habits
):
    def rows(name, content):
        files = delivered(tmp_path_factory.mktemp("form"), {name: content})
        read = read_files(files, Wanted.of("responses", Policy()))
        score = cells.scores(read.rows, "score", read.layouts).values
        return read.rows.drop(columns="source_file").assign(score=score)

    if causes := [HABITS[habit] for habit in habits if HABITS[habit]]:
        with pytest.raises(InputError, match="|".join(causes)):
            rows("a.xlsx", kept_by_a_school(long, habits))
    book = kept_by_a_school(long, {habit for habit in habits if not HABITS[habit]})
    pd.testing.assert_frame_equal(rows("a.xlsx", book), rows("a.csv", long.to_csv(index=False)))


WIDE_HEADER = "student_id,year_level,AADD_1 score,AADD_2 score,AADD_1 rt,AADD_2 rt"


def wide_term(folder, *rows, header=WIDE_HEADER, **options):
    files = {"a.csv": export(header=header, rows=rows), "b.csv": export()}
    return given(folder, files, {"responses": {"layouts": [WIDE]}}, **options)


def test_a_wide_files_ledger_names_the_cell_and_a_child_with_no_cell(tmp_path):
    term = wide_term(tmp_path, "1,1,1,,3,4", "2,1,,,,", "GONE,1,1,1,2,2", gone=("GONE",))
    assert not term.failures("responses")
    assert not term.failures("responses", "clean_rt_rows")
    ledger = term.build("clean_rt_rows")["clean_rt_rows.excluded"]
    assert ledger[["source_row", "source_column", "reason"]].to_numpy().tolist() == [
        [2, "D", "not_scorable"],
        [3, "C", "not_scorable"],
        [4, "C", "withdrawn"],
        [4, "D", "withdrawn"],
    ]


def test_a_fault_in_a_wide_file_names_its_item(tmp_path):
    (problem, _) = (
        wide_term(tmp_path, "1,1,1,7,3,4").failures("responses")["score_in_range"].messages
    )
    assert "row 2, column score (of the item whose score is in column D)" in problem


def test_a_time_whose_score_column_matches_no_pattern_is_refused(tmp_path):
    term = wide_term(tmp_path, "1,1,1,1,3,4", header=WIDE_HEADER.replace("2 score", "2 scor"))
    with pytest.raises(InputError, match="column 6: the header matches the pattern for rt"):
        term.build("responses")


def test_each_layout_has_its_own_unit_and_decimal_mark(tmp_path):
    files = {
        "a.csv": export(rows=["1,1,AADD,q,1,2"]),
        "ms.csv": export(rows=['2,1,AADD,q,1,"3,000"']),
        "comma.csv": export(rows=['3,1,AADD,q,1,"4,000"']),
    }
    layouts = [
        {"files": "ms", "rt_unit": "ms", "decimal": "point"},
        {"files": "comma", "decimal": "comma"},
    ]
    made = given(tmp_path, files, {"responses": {"layouts": layouts}}).build("responses")
    assert made["responses"]["rt_sec"].tolist() == [2, 3, 4]


def test_one_member_of_an_archive_or_a_wide_file_can_be_set_aside(tmp_path):
    files = {
        "a.zip": zipped({"bad.csv": "x\ny\n", "good.csv": export()}),
        "w.csv": export(header=WIDE_HEADER, rows=["1,1,1,1,3,4"]),
    }
    aside = [
        {"file": f"{TERM}/{name}", "reason": "r", "approved_by": "a"}
        for name in ("a.zip/bad.csv", "w.csv")
    ]
    term = given(tmp_path, files, {"responses": {"layouts": [WIDE], "set_aside": aside}})
    assert not term.failures("responses", "clean_rt_rows")
    listed = term.tables["responses.files"]
    assert listed["n_rows"].tolist() == [1, 6, 2]
    assert values(listed["approved_by"]) == ["a", None, "a"]


def attempts(folder, *rows):
    return given(folder, export(header=f"{HEADER},attempt", rows=[f"1,1,{row}" for row in rows]))


@pytest.mark.parametrize(
    ("rows", "skipped"),
    [
        pytest.param(
            [*(f"AADD,{item},1,2,1" for item in "abcd"), "AADD,a,0,9,2"], [6], id="not cut short"
        ),
        pytest.param(["AADD,a,1,2,10", "AADD,a,0,9,9"], [3], id="then the latest"),
        pytest.param(["AADD,a,1,2,", "AADD,a,0,9,2"], [2], id="a blank is the first"),
        pytest.param(["AADD,a,1,2,1", "ASDD,a,0,9,2"], [], id="each probe on its own"),
        pytest.param(
            ["AADD,a,1,,1", "AADD,a,,9,2", "AADD,b,,9,2", "AADD,c_Prac,1,9,2"],
            [3, 4, 5],
            id="times, blanks and practice do not count",
        ),
    ],
)
def test_one_attempt_at_a_probe_counts_and_the_rest_are_in_the_ledger(tmp_path, rows, skipped):
    ledger = attempts(tmp_path, *rows).build("responses", "clean_rt_rows")["clean_rt_rows.excluded"]
    assert ledger.loc[ledger["reason"] == "superseded", "source_row"].tolist() == skipped


def test_a_resit_passes_the_gates_and_two_answers_within_an_attempt_do_not(tmp_path):
    resit = attempts(tmp_path, "AADD,a,1,2,1", "AADD,a,0,9,2")
    assert not resit.failures("responses")
    assert not resit.failures("responses", "clean_rt_rows")
    faulty = attempts(tmp_path, "AADD,a,1,2,2", "AADD,a,0,2,2", "AADD,b,1,2,again")
    assert set(faulty.failures("responses")) == {"repeats_agree", "attempt_readable"}


def test_a_file_with_no_score_at_all_blocks(tmp_path):
    files = {"a.csv": export(), "b.csv": export(rows=["9,1,AADD,a,,2", "9,1,AADD,b,NA,2"])}
    (check,) = given(tmp_path, files).failures("responses").values()
    assert check.messages[0] == f"{TERM}/b.csv: none of its 2 rows has a score or rating."


def test_rows_that_are_not_kept_are_in_the_ledger_and_a_missing_code_is_no_score(tmp_path):
    rows = ["1,1,AADD,a,1,PT4S,live", "1,1,AADD,b,-99,-99,live", "T,staff,demo,a,x,x,preview"]
    keys = {"keep": {"mode": "live"}, "blanks": ["-99"]}
    term = given(tmp_path, export(header=f"{HEADER},mode", rows=rows), {"responses": keys})
    assert not term.failures("responses")
    assert not term.failures("responses", "clean_rt_rows")
    made = term.build("clean_rt_rows")
    assert made["clean_rt_rows"]["rt_sec"].tolist() == [4]
    assert made["clean_rt_rows.excluded"]["reason"].tolist() == ["not_scorable", "not_kept"]
