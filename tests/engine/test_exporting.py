import csv
import io
import stat
import tempfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from rt_platform.engine.exporting import save, write_csv
from rt_platform.errors import PlatformError
from rt_platform.workspace import Workspace

TEXTS = ["=1+1", "@SUM(A1)", "+A1", "-A1", " =1", "\t1", "007", "-5", "a=b"]


@pytest.fixture
def workspace(tmp_path):
    return Workspace.create(tmp_path / "site")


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


def test_text_stays_text_and_unchanged_in_a_workbook(workspace, tmp_path):
    save(pd.DataFrame({"id": TEXTS, "upper": np.inf}), tmp_path / "out.xlsx", workspace)

    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows(min_row=2))
    assert [(row[0].value, row[0].data_type) for row in rows] == [(text, "s") for text in TEXTS]
    assert rows[0][1].value == "inf"


def test_an_export_is_private_and_never_lands_in_the_inbox(workspace, tmp_path):
    frame = pd.DataFrame({"id": pd.Categorical(TEXTS)})
    save(frame, tmp_path / "out.parquet", workspace)

    assert pd.read_parquet(tmp_path / "out.parquet")["id"].tolist() == TEXTS
    assert stat.S_IMODE((tmp_path / "out.parquet").stat().st_mode) == 0o600
    with pytest.raises(PlatformError, match="inside inbox"):
        save(frame, workspace.inbox.root / "responses" / "out.csv", workspace)


def test_a_workbook_that_is_stopped_leaves_no_id_in_the_temporary_folder(
    workspace, tmp_path, monkeypatch
):
    (shared := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(shared))
    spooled = []

    def killed(book, _):
        book.worksheets[0].close()
        spooled.extend(path for path in tmp_path.rglob("openpyxl*"))
        raise KeyboardInterrupt

    monkeypatch.setattr(openpyxl.Workbook, "save", killed)
    with pytest.raises(KeyboardInterrupt):
        save(pd.DataFrame({"student_id": ["KID"] * 500}), tmp_path / "out.xlsx", workspace)

    assert [path.is_relative_to(workspace.store.root / "scratch") for path in spooled] == [True]
    assert not spooled[0].exists()
    assert tempfile.gettempdir() == str(shared)


def test_an_audit_record_goes_to_a_folder_that_only_its_owner_can_read(site):
    (site.root / "restricted").chmod(0o755)

    site.command("audit", "live_bands")

    assert (site.root / "restricted/audit/live_bands.html").exists()
    assert stat.S_IMODE((site.root / "restricted").stat().st_mode) == 0o700
    assert list((site.root / "reports").iterdir()) == []
