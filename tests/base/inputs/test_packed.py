import gzip
import io
from zipfile import ZipFile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rt_platform.base.inputs import delimited, limits
from support.inputs import read, refusal, workbook, zipped

PLAIN = b"student_id,rating\nKID1,3\n"
BOOK = workbook([["student_id", "rating"], ["KID1", 3]])
PARQUET = pd.DataFrame({"student_id": ["KID1"], "rating": [3]}).to_parquet()


def test_each_format_reads_from_an_archive_and_a_member_is_named(tmp_path):
    members = {"x/a.csv": PLAIN, "b.xlsx": BOOK, "c.parquet": PARQUET, "d": PLAIN}
    strays = {"__MACOSX/x/._a.csv": b"\0", ".DS_Store": b"\0", "x/": b""}
    files = {"all.ZIP": zipped(members | strays)}
    files |= {
        "d.gz": gzip.compress(PLAIN),
        "e.csv.gz": gzip.compress(PLAIN),
        "f.xlsx.gz": gzip.compress(BOOK),
    }
    frame = read(tmp_path, files)
    assert set(frame["student_id"]) == {"KID1"}
    assert [name.removeprefix("2025-T3/") for name in frame["source_file"]] == [
        *(f"all.ZIP/{name}" for name in sorted(members)),
        *("d.gz", "e.csv.gz", "f.xlsx.gz"),
    ]


def with_password(archive):
    content = bytearray(archive)
    content[content.rindex(b"PK\x01\x02") + 8] |= 1
    return bytes(content)


REFUSED = {
    "a member's fault": ("a.zip", zipped({"b.csv": PLAIN + b"KID2"}), "a.zip/b.csv, row 3"),
    "another format": ("a.zip", zipped({"b.pdf": PLAIN}), "a.zip/b.pdf: only .csv"),
    "nested": ("a.zip", zipped({"b.zip": zipped({"c.csv": PLAIN})}), "a.zip/b.zip: only .csv"),
    "no members": ("a.zip", zipped({}), "a.zip: the file is empty"),
    "an empty member": ("a.zip", zipped({"b.csv": b""}), "a.zip/b.csv: the file is empty"),
    "one name twice": ("a.zip", zipped({"b.csv": PLAIN, "./b.csv": PLAIN}), "two members"),
    "a password": ("a.zip", with_password(zipped({"b.csv": PLAIN})), "it has a password"),
    "a cut zip": ("a.zip", zipped({"b.csv": PLAIN})[:-9], "a.zip: it cannot be unpacked"),
    "a cut gz": ("a.csv.gz", gzip.compress(PLAIN)[:-9], "a.csv.gz: it cannot be unpacked"),
    "text named .gz": ("a.csv.gz", PLAIN, "a.csv.gz: it cannot be unpacked"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_an_archive_that_cannot_be_read_is_refused_with_its_cause(tmp_path, fault):
    name, content, cause = REFUSED[fault]
    assert cause in refusal(tmp_path, content, name)


LONG = PLAIN + b"KID2,3\n" * 1000


@pytest.mark.parametrize(
    ("limit", "most", "name", "content"),
    [
        ("MAX_FILE_BYTES", 5000, "a.csv.gz", gzip.compress(LONG)),
        ("MAX_FILE_BYTES", 10_000, "a.zip", zipped({"a.csv": LONG, "b.csv": LONG})),
        ("MAX_ROWS", 1000, "a.csv", LONG),
        ("MAX_ROWS", 1000, "a.csv.gz", gzip.compress(LONG.replace(b"\n", b"\r"))),
        ("MAX_ROWS", 1500, "a.zip", zipped({"a.csv": LONG, "b.csv": LONG})),
    ],
    ids=range(5),
)
def test_a_file_past_a_limit_is_refused_before_any_row_is_parsed(
    tmp_path, monkeypatch, limit, most, name, content
):
    monkeypatch.setattr(limits, limit, most)
    monkeypatch.delattr(delimited, "_batches")
    assert "over the limit" in refusal(tmp_path, content, name)


def test_a_file_at_the_row_limit_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 1001)
    assert len(read(tmp_path, LONG)) == 1001


def parquet_of(n_columns):
    stream = io.BytesIO()
    pq.write_table(pa.table({f"c{n}": [1] for n in range(n_columns)}), stream)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", lambda: ";".join(f"c{n}" for n in range(50_000))),
        ("a.csv", lambda: LONG + b"1," * 50_000),
        ("a.xlsx", lambda: workbook([["student_id", "rating"], [1] * 16_385])),
        ("a.parquet", lambda: parquet_of(16_385)),
    ],
)
def test_too_many_columns_are_refused_as_such(tmp_path, name, content):
    assert "16,384 columns" in refusal(tmp_path, content(), name)


def with_a_formula(stored, calculation):
    """A workbook as another writer would leave it."""
    with ZipFile(io.BytesIO(workbook([["student_id", "rating"], ["KID1", "=1+2"]]))) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = parts[sheet].replace("<v />", stored).replace("<v></v>", stored)
    parts["xl/workbook.xml"] = parts["xl/workbook.xml"].replace('fullCalcOnLoad="1"', calculation)
    return zipped(parts)


def test_a_formulas_stored_result_is_read_only_if_its_writer_calculated_it(tmp_path):
    assert read(tmp_path, with_a_formula("<v>3</v>", ""), "a.xlsx")["rating"].tolist() == ["3"]
    for book in (with_a_formula("<v>0</v>", 'fullCalcOnLoad="1"'), with_a_formula("", "")):
        message = refusal(tmp_path, book, "a.xlsx")
        assert "row 2, column rating: the cell is a formula with no result" in message
        assert "recalculate" in message


def test_members_are_named_as_a_mac_and_powershell_meant(tmp_path):
    archive = zipped({"out\\old\\": b"", "out\\St ThXXrYYse.csv": PLAIN})
    archive = archive.replace(b"XX", "é".encode()).replace(b"YY", "è".encode())
    (name,) = read(tmp_path, archive, "a.zip")["source_file"]
    assert name == "2025-T3/a.zip/out/St Thérèse.csv"


def test_a_vendors_thousands_of_columns_are_read(tmp_path):
    others = "".join(f"x{n}," for n in range(2500))
    frame = read(tmp_path, f"{others}student_id,rating\n{',' * 2500}KID1,3\n")
    assert frame["rating"].tolist() == ["3"]
