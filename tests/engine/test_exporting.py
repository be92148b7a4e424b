import csv
import io
import stat
import tempfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from rt_platform.engine.exporting import export_file, write_csv, write_parquet
from rt_platform.errors import PlatformError
from support.direct import Direct

TEXTS = ["=1+1", "@SUM(A1)", "+A1", "-A1", " =1", "\t1", "007", "-5", "a=b"]


@pytest.fixture
def resolver(tmp_path):
    return Direct.empty(tmp_path / "site").resolver


def as_csv(frame):
    stream = io.BytesIO()
    write_csv(frame, stream)
    return list(csv.reader(io.StringIO(stream.getvalue().decode())))


@pytest.mark.parametrize("kind", ["str", "category"])
def test_text_that_a_spreadsheet_would_evaluate_is_quoted_in_csv(kind):
    rows = as_csv(pd.DataFrame({"id": pd.Series(TEXTS, dtype=kind)}))

    assert [row[0] for row in rows[1:]] == [f"'{text}" for text in TEXTS[:6]] + TEXTS[6:]


def test_booleans_blanks_and_numbers_are_spelt_plainly_in_csv():
    frame = pd.DataFrame(
        {
            "flag": pd.array([True, False, None], dtype="boolean"),
            "time": [-0.5, np.inf, np.nan],
            "text": pd.Series([None] * 3, dtype="str"),
        }
    )

    assert as_csv(frame)[1:] == [["true", "-0.5", ""], ["false", "inf", ""], ["", "", ""]]


def test_text_stays_text_and_unchanged_in_a_workbook(resolver, tmp_path):
    export_file(resolver, pd.DataFrame({"id": TEXTS, "upper": np.inf}), tmp_path / "out.xlsx")

    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows(min_row=2))
    assert [(row[0].value, row[0].data_type) for row in rows] == [(text, "s") for text in TEXTS]
    assert rows[0][1].value == "inf"


def test_an_export_is_private_and_never_lands_in_the_inbox(resolver, tmp_path):
    frame = pd.DataFrame({"id": pd.Categorical(TEXTS)})
    export_file(resolver, frame, tmp_path / "out.parquet")

    assert pd.read_parquet(tmp_path / "out.parquet")["id"].tolist() == TEXTS
    assert stat.S_IMODE((tmp_path / "out.parquet").stat().st_mode) == 0o600
    with pytest.raises(PlatformError, match="inside inbox"):
        export_file(resolver, frame, resolver.workspace.inbox.root / "responses" / "out.csv")


@pytest.mark.parametrize("n_rows", [0, 2**18 + 1])
def test_parquet_has_every_row_as_plain_text_and_no_id_of_a_row_left_out(n_rows):
    ids = pd.Categorical.from_codes(np.arange(n_rows) % 2, ["a", "b", "another's"])
    frame = pd.DataFrame({"id": ids, "n": pd.array(range(n_rows), "Int64")})
    write_parquet(frame, stream := io.BytesIO())

    pd.testing.assert_frame_equal(pd.read_parquet(stream), frame.astype({"id": "str"}))
    stored = pd.read_parquet(stream, read_dictionary=["id"])["id"].cat.categories
    assert "another's" not in stored


def test_a_workbook_is_never_spooled_in_the_shared_temporary_folder(
    resolver, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "no such folder"))
    texts = ["{=A1}", "<r>A</r>", "https://example.org"]
    days = pd.to_datetime(["2025-02-01", None, None])

    export_file(resolver, pd.DataFrame({"id": texts, "day": days}), tmp_path / "out.xlsx")

    read = pd.read_excel(tmp_path / "out.xlsx", engine="openpyxl")
    assert read["id"].tolist() == texts and read["day"].tolist() == days.tolist()


def test_an_audit_record_goes_to_a_folder_that_only_its_owner_can_read(site):
    (site.root / "restricted").chmod(0o755)

    site.command("audit", "live_bands")

    assert (site.root / "restricted/audit/live_bands.html").exists()
    assert stat.S_IMODE((site.root / "restricted").stat().st_mode) == 0o700
    assert list((site.root / "reports").iterdir()) == []
