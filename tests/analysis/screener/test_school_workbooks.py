"""restricted/school_lists/ is kept current, and no fault makes a workbook worse."""

from functools import partial

import openpyxl
import pandas as pd
import pytest

from rt_platform.base import cores
from rt_platform.engine.audit.verifying import holding_withdrawn
from rt_platform.expectations.validation import validate
from rt_platform.reports.screener import workbook
from rt_platform.reports.screener import workbook_wording as wording
from support.direct import Direct, catalogue_of
from support.terms import child, export, with_cell
from support.workbooks import files_with, sheet_of, text_of

CATALOGUE = catalogue_of("school_workbooks")
TERM = "2025-T3"
SCHOOLS = {"north": range(30), "south": range(30, 60), "east": range(60, 70), "west": range(70, 80)}
MOVED = child(0)
ROSTER = pd.DataFrame(
    [(child(n), school, f"Zoë{n}Q") for school, numbers in SCHOOLS.items() for n in numbers],
    columns=["student_id", "school_id", "Given name"],
).assign(year_level="foundation", class_id="1A")
ROSTER.loc[0, "school_id"] = "south"
BANDS = {"High risk", "Moderate risk", "Low risk"}


class Schools(Direct):
    @property
    def folder(self):
        return self.root / "restricted/school_lists"

    def sat(self, school, seed=0):
        return export(SCHOOLS[school], school=school, seed=seed)

    def send(self, school, rows=None, term=TERM):
        self.deliver(f"responses/{term}/{school}.csv", self.sat(school) if rows is None else rows)

    def enrol(self, roster):
        self.deliver("roster/2025/roster.csv", roster)

    def sheet(self, school, name=None):
        return sheet_of(self.folder / f"{school}.xlsx", name)

    def stamps(self):
        return {path.stem: path.stat().st_mtime_ns for path in self.folder.glob("*.xlsx")}

    def rewritten(self, judge=None):
        before = self.stamps()
        self.settle(*filter(None, [judge]))
        return {name for name, _ in before.items() ^ self.stamps().items()}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("workbooks") / "site"
    site = Schools(Direct.empty(root, {"roster": {"names": ["Given name"]}}).root, CATALOGUE)
    site.enrol(ROSTER)
    for school in ("north", "south"):
        site.send(school, site.sat(school).drop(columns="school_id"))
    assert site.settle(validate) == []
    return site


@pytest.fixture
def site(built, tmp_path):
    return Schools(Direct.copy_of(built.root, tmp_path / "site").root, CATALOGUE)


def test_workbooks_that_other_processes_make_say_the_same(site, monkeypatch):
    alone = {school: site.sheet(school) for school in SCHOOLS}
    for path in site.folder.glob("*.xlsx"):
        path.unlink()
    monkeypatch.setattr(workbook, "MANY_SHEETS", 1)
    monkeypatch.setattr(workbook, "_Writer", None)  # so that this process can make none
    monkeypatch.setattr(cores, "cores", lambda: 2)
    site.settle()
    for school, sheet in alone.items():
        pd.testing.assert_frame_equal(site.sheet(school), sheet)


def test_only_a_workbook_that_has_changed_or_gone_is_written_again(site):
    assert site.rewritten() == set()
    site.enrol(with_cell(ROSTER, 5, "class_id", "1B"))
    assert site.rewritten() == {"north"}
    site.enrol(with_cell(ROSTER, 5, "class_id", "1B").replace("Zoë35Q", "Chloë"))
    (site.folder / "east.xlsx").unlink()
    assert site.rewritten() == {"south", "east"}
    site.enrol(ROSTER.replace("west", "east"))
    site.settle()
    assert set(site.stamps()) == {"north", "south", "east"}


def test_names_are_in_the_workbooks_and_nowhere_else(built):
    assert built.sheet("north").at[child(7), "Name"] == "Zoë7Q"
    holding = set(files_with(built.root, "Zoë7Q"))
    assert holding == {built.folder / "north.xlsx", built.root / "inbox/roster/2025/roster.csv"}


@pytest.mark.parametrize("broken", [with_cell(ROSTER, 70, "student_id", None), b"\x00\x01"])
def test_a_blocked_roster_changes_no_workbook_and_holds_back_no_band(site, broken):
    site.enrol(broken)
    assert site.rewritten(validate) == set()
    assert site.resolver.states(["roster"])[0].status == "blocked"
    assert MOVED in site.sheet("south").index
    site.send("east")
    site.settle(validate)
    assert set(site.sheet("east")["Band"]) <= BANDS and site.sheet("east")["Name"].notna().all()


def test_closing_a_year_whose_roster_is_blocked_changes_no_workbook(site):
    site.enrol(b"\x00\x01")
    site.settle()
    site.close("2025")
    assert site.rewritten() == set()


def test_while_a_term_is_blocked_its_workbooks_stay_less_any_withdrawn_child(site):
    before = site.sheet("south")
    site.send("east", with_cell(site.sat("east"), 3, "score", 7))
    assert site.rewritten(validate) == set()
    site.withdraw(child(31))
    assert site.folder / "south.xlsx" in holding_withdrawn(site.workspace)
    assert len(site.settle(validate)) == 1
    assert site.sheet("south").equals(before.drop(child(31)))
    assert files_with(site.root / "restricted", child(31), "Zoë31Q") == []


FAULTS = {
    "a bad cell": lambda rows: with_cell(rows, 3, "score", 7),
    "no scores": lambda rows: rows.drop(columns="score"),
    "every score 0": lambda rows: rows.assign(score=0),
    "cut short": lambda rows: rows[: len(rows) // 2],
    "respelt ids": lambda rows: rows.assign(student_id=rows["student_id"].str.lower()),
    "another school's children": lambda rows: pd.concat([rows, export(range(30, 35), seed=5)]),
    "another year level": lambda rows: rows.assign(year_level="year1"),
    "no table": lambda _: b"\x00\x01",
    "empty": lambda _: b"",
}


@pytest.mark.long
@pytest.mark.parametrize("is_closed", [False, True])
def test_no_fault_in_a_schools_file_or_the_roster_takes_a_band_from_another(site, is_closed):
    if is_closed:
        site.close(TERM)
    site.send("west")
    site.send("east")
    site.settle(validate)
    rosters = [ROSTER[:40], ROSTER.drop(columns="school_id"), ROSTER.assign(year_level="year5")]
    rosters += [FAULTS["respelt ids"](ROSTER), b""]
    faults = [(site.enrol, roster, ROSTER) for roster in rosters]
    faults += [(partial(site.send, "east"), f(site.sat("east")), None) for f in FAULTS.values()]
    for deliver, faulty, sound in faults:
        deliver(faulty)
        site.settle(validate)
        for school, n in {"north": 29, "south": 31, "west": 10}.items():
            assert site.sheet(school)["Band"].isin(BANDS).sum() == n
        deliver(sound)
        assert site.settle(validate) == []


def test_a_bad_late_file_holds_back_its_own_children_alone(site):
    site.close(TERM)
    site.send("east")
    site.settle(validate)
    assert set(site.sheet("east")["Band"]) <= BANDS
    site.send("west", with_cell(site.sat("west"), 3, "score", 7))
    assert site.rewritten(validate) == {"west"}
    assert set(site.sheet("west")["Band"]) == {"Results held"}
    (lists,) = site.resolver.states(["school_lists"])
    assert "late_files 2025-T3 is blocked" in lists.version.receipt.warnings[0]
    site.send("west", b"\x00\x01")
    assert site.rewritten(validate) == set()


def test_a_closed_term_stops_warning_of_children_once_they_have_sat_again(site):
    def warned():
        assert site.settle(validate) == []
        states = site.resolver.states(["live_bands", "late_bands", "school_lists"])
        texts = [text for s in states if s.version for text in s.version.receipt.warnings]
        return [text for text in texts if "must sit again" in text]

    whole = site.sat("east")
    site.send("east", whole[whole["position"] == 1])
    assert "must sit again: 10." in warned()[0]
    site.close(TERM)
    site.send("resit", whole.assign(attempt=2))
    assert warned() == []
    assert set(site.sheet("east")["Band"]) <= BANDS


@pytest.mark.parametrize("readable", [True, False])
def test_a_school_whose_file_is_set_aside_is_told_that_its_results_are_held(site, readable):
    name = f"{TERM}/{'third' if readable else 'East'}.csv"
    site.deliver(f"responses/{name}", site.sat("east") if readable else b"\x00\x01")
    entry = {"file": name, "reason": "A fault", "approved_by": "Office"}
    site.change_policy("responses.set_aside", [entry])
    site.settle()
    statuses = site.table("school_lists").groupby("school_id")["status"].agg(set)
    assert statuses[["east", "west"]].tolist() == [{"held"}, {"not_assessed"}]
    east, west = (text_of(site.folder / f"{school}.xlsx") for school in ("east", "west"))
    assert wording.TO_DO["held"] in east and "arrange a sitting" not in east
    assert wording.NO_RESULTS in west and "arrange a sitting" in west


def test_a_classs_workbook_follows_a_childs_move(site):
    assert site.command("export", "school_lists", "--by", "class_id").exit_code == 0
    assert MOVED in site.sheet("south - 1A").index
    site.enrol(with_cell(ROSTER, 0, "school_id", "north").replace({"1A": "1B"}))
    site.settle()
    assert {path.stem for path in files_with(site.folder, MOVED)} == {"north", "north - 1B"}


def test_a_child_is_listed_where_they_were_in_each_term(site):
    dated = ROSTER.assign(enrolled_on="2025-01-28", left_on=None)
    dated.loc[0, "enrolled_on"] = "2025-10-06"  # they sat term 3 at north
    dated.loc[60, "enrolled_on"], dated.loc[61, "left_on"] = "2025-10-20", "2025-09-01"
    far_off = dated.loc[[1]].assign(school_id="south", enrolled_on="2099-02-01")
    site.enrol(pd.concat([dated, far_off]))
    site.send("north")
    site.send("south", term="2025-T4", rows=site.sat("south", seed=1).replace("south", "SOUTH"))
    site.settle()
    schools = site.table("school_lists").set_index(["student_id", "term"])["school_id"]
    assert schools[MOVED].to_dict() == {TERM: "north", "2025-T4": "south"}
    assert schools[child(1)].tolist() == ["north", "north"]
    assert (list(schools[child(60)].index), list(schools[child(61)].index)) == (["2025-T4"], [TERM])
    assert set(site.stamps()) == set(SCHOOLS)

    site.command("export", "school_lists", "--by", "school_id", "--partition", "2025-T4")
    site.settle()
    assert "Term 3, 2025" not in openpyxl.load_workbook(site.folder / "south.xlsx").sheetnames
    assert site.sheet("south")["Term 3, 2025"].notna().all()


def test_two_spellings_of_a_school_in_two_terms_are_one_workbook(tmp_path):
    site = Schools(Direct.empty(tmp_path / "site").root, CATALOGUE)
    site.send("a", export(school="007"))
    site.send("a", export(school="7", seed=1), "2025-T4")
    site.settle()
    (path,) = site.folder.glob("*.xlsx")
    assert openpyxl.load_workbook(path).sheetnames[:2] == ["Term 4, 2025", "Term 3, 2025"]
