"""The lists that schools are sent, from delivery to workbook."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from rt_platform.achievement.tables import BANDS
from rt_platform.analysis.profiles.wording import PROFILES
from rt_platform.analysis.screener import lists
from rt_platform.analysis.screener.list_tables import SCHOOL_LISTS
from rt_platform.base.schema.frames import typed
from rt_platform.expectations.validation import validate
from rt_platform.reports.screener import workbook_wording as wording
from rt_platform.reports.screener.workbook import GUIDE, SUMMARY, school_workbook
from rt_platform.reports.screener.workbook_contents import books
from support.direct import Direct, catalogue_of
from support.terms import child, export
from support.workbooks import sheet_of, text_of

TERM = "2025-T3"
LISTS = catalogue_of("school_lists")
FORMULA = '=HYPERLINK("x")/../St Mary\'s'
ABSENT, MOVED, OFF_ROSTER, LATE = map(child, (90, 0, 39, 91))
ROSTER = pd.DataFrame(
    {
        "student_id": [*map(child, range(39)), ABSENT, LATE],
        "school_id": [FORMULA, *["north"] * 38, FORMULA, "north"],
        "year_level": "foundation",
        "class_id": ["=1+1", *["Room 10", "Room 2"] * 19, "=1+1", "Room 2"],
    }
)


@pytest.fixture(scope="module")
def listed_site(tmp_path_factory):
    site = Direct(Direct.empty(tmp_path_factory.mktemp("lists") / "site").root, LISTS)
    site.deliver(f"responses/{TERM}/export.csv", export())
    site.deliver("roster/2025/roster.csv", ROSTER)
    assert site.settle(validate) == []
    return site


@pytest.fixture
def site(listed_site, tmp_path):
    return Direct(Direct.copy_of(listed_site.root, tmp_path / "site").root, LISTS)


def listed(site):
    return site.export("school_lists").set_index("student_id")


def children_in(path):
    sheet = openpyxl.load_workbook(path).active
    return [row for row in sheet.iter_rows(values_only=True) if str(row[2]).startswith("KID")]


def test_a_list_has_everyone_and_does_not_wait_for_a2(listed_site):
    rows, bands = listed(listed_site), listed_site.export("live_bands").set_index("student_id")
    assert listed_site.status()["fit_a2", "2025.foundation"]["status"] == "missing"
    assert rows["band"].dropna().equals(bands["band"])
    assert rows.index[rows["not_assessed"]].tolist() == [ABSENT, LATE]
    assert rows.index[~rows["on_roster"]].tolist() == [OFF_ROSTER]
    assert rows["second_look"].isna().all()


def test_each_school_gets_its_own_children_by_class_with_those_at_risk_first(site, tmp_path):
    result = site.command("export", "school_lists", "--by", "school_id", "--out", tmp_path / "out")
    assert result.exit_code == 0, result.output
    moved_to, north = sorted((tmp_path / "out").glob("*.xlsx"))
    assert moved_to.name == "=HYPERLINK(_x_)_.._St Mary's.xlsx"
    assert {row[2] for row in children_in(moved_to)} == {MOVED, ABSENT}
    book = openpyxl.load_workbook(moved_to)
    assert book.sheetnames == ["Term 3, 2025", SUMMARY, GUIDE]
    assert book.active["A1"].value == f"{FORMULA}: Term 3, 2025"
    assert not [c for sheet in book for row in sheet.rows for c in row if c.data_type == "f"]

    rows = pd.DataFrame(children_in(north))
    assert len(rows) == 40
    assert rows[0].unique().tolist() == ["Room 2", "Room 10", wording.NOT_ON_ROSTER]
    order = ["High risk", "Moderate risk", "Not assessed", "Low risk"]
    assert rows[3].map(order.index).groupby(rows[0]).is_monotonic_increasing.all()


@pytest.mark.parametrize(("period", "room"), [(TERM, "Room 11"), ("2025", "Room 10")])
def test_closed_lists_take_in_a_late_child_and_an_open_roster(site, period, room):
    site.close(period)
    issued = listed(site)["band"].dropna()
    site.deliver(f"responses/{TERM}/late.csv", export([91]).assign(score=0))
    site.deliver("roster/2025/roster.csv", ROSTER.replace("Room 10", "Room 11"))
    site.settle()
    rows = listed(site)
    assert rows.loc[LATE, ["band", "not_assessed"]].tolist() == ["high_risk", False]
    assert rows.at[child(1), "class_id"] == room
    assert rows["band"].drop(LATE).dropna().equals(issued)


def test_a_roster_that_was_never_usable_holds_back_no_list_and_is_warned_of(tmp_path):
    site = Direct(Direct.empty(tmp_path / "site").root, LISTS)
    site.deliver("roster/2025/roster.csv", ROSTER.drop(columns="student_id"))
    site.deliver(f"responses/{TERM}/export.csv", export().replace("north", np.nan))
    assert len(site.settle(validate)) == 1
    result = site.command("export", "school_lists", "--by", "school_id")
    assert "roster 2025 is blocked" in result.stderr
    assert "a child has no school" in result.stderr
    (path,) = (site.root / "restricted" / "school_lists").glob("*.xlsx")
    assert (path.name, len(children_in(path))) == ("(blank).xlsx", 40)
    assert wording.NO_ROSTER in [cell.value for cell in openpyxl.load_workbook(path).active["A"]]


def workbook_of(rows):
    blank = {name: None for name in SCHOOL_LISTS.column_names if name not in rows}
    rows = typed(SCHOOL_LISTS, rows.assign(**blank)).assign(term=TERM, year_level="year1")
    made = books(rows, {"": rows.index.to_numpy()}, rows, pd.Series(dtype="str"), simulated=False)
    return io.BytesIO(school_workbook(made[""]))


def test_a_workbook_says_which_way_a_second_look_goes_and_explains_every_label():
    (cautions,) = (column.allowed for column in SCHOOL_LISTS.columns if column.name == "caution")
    assert set(cautions) <= set(wording.CAUTIONS) and set(BANDS) <= set(wording.RESULTS)
    rows = pd.DataFrame({"student_id": ["KID1", "KID2"], "band": ["high_risk", "low_risk"]})
    stream = workbook_of(rows.assign(second_look=True, caution=cautions[0]))
    shown = children_in(stream)
    assert [row[5] for row in shown] == ["May be stronger than the band", "May need support"]
    explained = {cell.value for cell in openpyxl.load_workbook(stream)[GUIDE]["A"]}
    assert {label for row in shown for label in row[3:]} <= explained


def test_a_workbook_says_what_a_released_band_and_label_rest_on():
    rows = pd.DataFrame({"student_id": ["KID1", "KID2"], "band": "low_risk", "second_look": True})
    assert wording.FROM_RISK not in text_of(plain := workbook_of(rows))
    assert "Profile" not in sheet_of(plain)
    label = PROFILES["slow_accurate"]
    first = {"profile": "slow_accurate", "profile_families": "arithmetic", **label._asdict()}
    rows = rows.join(pd.DataFrame([first])).assign(band_source="screener_risk")

    sheet = sheet_of(released := workbook_of(rows.assign(provisional=True)))

    assert sheet["Profile"].dropna().to_dict() == {"KID1": "Slow and accurate (arithmetic)"}
    assert sheet.at["KID1", "What the profile means"] == " ".join(label)
    assert sheet["Second look"].isna().all()
    remarks = [cell.value for cell in openpyxl.load_workbook(released).active["A"]]
    assert {wording.FROM_RISK, wording.PROVISIONAL.format("Year 1")} <= set(remarks)


@pytest.mark.parametrize(
    ("reason", "status", "label"),
    [
        ("sit_again", "sit_again", "Sit again"),
        ("rare_probes_only", "sit_again", "Sit again"),
        ("set_aside", "held", "Results held"),
        ("too_few_children", "held", "No band"),
        ("nothing_scorable", "not_assessed", "Not assessed"),
    ],
)
def test_a_child_with_no_band_gets_the_advice_that_fits_the_reason(reason, status, label):
    names = ["student_id", "school_id", "year_level", "class_id", "region", "is_enrolled"]
    nobody = pd.DataFrame(columns=names, dtype="str")
    bands = pd.DataFrame({"student_id": ["KID1"], "school_id": "s", "year_level": "year1"})
    rows = lists.school_lists(
        bands.assign(reason=reason, band=None, band_source=None), nobody, nobody["school_id"]
    )
    assert rows["status"].tolist() == [status]
    assert sheet_of(stream := workbook_of(rows))["Band"].tolist() == [label]
    assert ("arrange a sitting" in text_of(stream)) == (status == "not_assessed")


def test_export_all_writes_what_is_current_and_takes_back_only_its_own_files(site, tmp_path):
    out = tmp_path / "tables"
    out.mkdir()
    (out / "mine.parquet").write_text("mine")
    result = site.command("export", "--all", "--out", out)
    assert result.exit_code == 0
    assert "fit_a2" in result.stderr and not (out / "fit_a2.parquet").exists()
    bands = pd.read_parquet(out / "live_bands.parquet")
    assert bands["band"].tolist() == site.export("live_bands")["band"].tolist()

    site.change_policy("bands.moderate_risk_percentile", 30)
    assert site.command("export", "--all", "--out", out).exit_code == 1
    names = {path.stem for path in out.glob("*.parquet")}
    assert {"mine", "score_m0"} <= names and names.isdisjoint({"live_bands", "school_lists"})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "Name one table"),
        (("live_bands", "--all"), "Name one table"),
        (("live_bands", "--by", "school"), "no column school"),
        (("live_bands", "--by", "student_id"), "never named for a child"),
        (("live_bands", "--by", "band", "--out", "bands.csv"), "names a folder"),
    ],
)
def test_a_mistaken_export_says_why(listed_site, arguments, message):
    result = listed_site.command("export", *arguments)
    assert result.exit_code != 0 and message in result.output


def test_a_roster_that_spells_a_screened_child_another_way_blocks_closed_lists(site):
    site.close(TERM)
    respelt = ROSTER.replace({child(1): child(1).lower()})
    site.deliver("roster/2025/roster.csv", respelt)

    (fault,) = site.settle(validate)
    assert "2025/roster.csv, row 3, column student_id: a screened child has this id" in fault
    assert "kid" not in fault.lower()

    site.deliver("roster/2025/roster.csv", pd.concat([respelt, ROSTER.iloc[[1]]]))
    assert site.settle(validate) == []
