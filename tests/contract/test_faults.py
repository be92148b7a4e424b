"""Each fault of the RT contract, from the inbox to the message and the exports."""

import pytest

from support.contract import HEADER, ROWS, TERM, export
from support.workspaces import Site

FILE = f"responses/{TERM}/a.csv"


def with_times(*times):
    return export(
        rows=[f"{row.rpartition(',')[0]},{t}" for row, t in zip(ROWS, times, strict=True)]
    )


def without(column):
    place = HEADER.split(",").index(column)
    lines = (line.split(",") for line in export().splitlines())
    return "\n".join(",".join(cells[:place] + cells[place + 1 :]) for cells in lines)


# The delivery; the row and column that the message names; and words from its remedy.
BLOCK_RESPONSES = {
    "missing column": (without("score"), "row 1, column score", "[responses.columns]"),
    "empty delivery": (export(rows=[]), "row 2, every column", "Export it again"),
    "blank id": (export(",foundation,MQ1-10,q3,1,4"), "row 8, column student_id", "Fill it in"),
    "unknown probe": (export("KID4X,foundation,KID4X,q3,1,4"), "row 8, column probe", "[probes]"),
    "unknown year level": (
        export("KID4X,KID4X,MQ1-10,q3,1,4"),
        "row 8, column year_level",
        "[year_levels]",
    ),
    "score out of range": (
        export("KID4X,foundation,MQ1-10,q3,2,4"),
        "row 8, column score",
        "Use 0 or 1",
    ),
    "two different rows": (
        export("KID1X,foundation,MQ1-10,q1,1,3"),
        f"row 8, column score: the row differs from {TERM}/a.csv, row 2",
        "Keep the right row",
    ),
    "two year levels": (
        export("KID1X,year1,AADD,q1,1,3"),
        "row 8, column year_level",
        "Correct the year level",
    ),
}
BLOCK_CLEAN_ROWS = {
    "no time column": (without("rt"), "row 2, column rt", "[responses.columns]"),
    "repeats differ in time": (
        export("KID1X,foundation,MQ1-10,q1,0,9"),
        "row 8, column rt",
        "Keep the row with the right time",
    ),
    "negative time": (with_times(3, -4, 4, 5, 5, 6), "row 3, column rt", "Correct it"),
    "infinite time": (with_times(3, "inf", 4, 5, 5, 6), "row 3, column rt", "plain number"),
    "unreadable time": (with_times(3, "KID1X", 4, 5, 5, 6), "row 3, column rt", "plain number"),
    "fractional time": (with_times(3, 4.5, 4, 5, 5, 6), "row 3, column rt", 'rounding = "exact"'),
    "milliseconds": (with_times(3000, 5000, 4000, 5000, 5000, 6000), "row 3, column rt", "rt_unit"),
    "many times lost": (with_times(3, 0, "", 5, 5, 6), "row 3, column rt", "max_lost_rt_share"),
}
# Those with an id in the faulty cell.
THROUGH_THE_COMMAND = {"unknown probe", "unknown year level", "unreadable time"}


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    site = Site.empty(tmp_path_factory.mktemp("good") / "site")
    site.deliver(FILE, export())
    site.run("clean_rt_rows")
    return site


@pytest.mark.parametrize(
    ("asset", "fault"),
    [
        *(("responses", fault) for fault in BLOCK_RESPONSES),
        *(("clean_rt_rows", fault) for fault in BLOCK_CLEAN_ROWS),
    ],
)
def test_a_fault_is_refused_with_its_place_and_remedy_and_the_last_good_version_stays(
    good, tmp_path, caplog, asset, fault
):
    content, place, remedy = (BLOCK_RESPONSES | BLOCK_CLEAN_ROWS)[fault]
    site = Site.copy_of(good.root, tmp_path / "site")
    site.deliver(FILE, content)
    caplog.set_level("INFO", "rt_platform")

    if fault in THROUGH_THE_COMMAND:
        output = site.run("clean_rt_rows", expect=1).output
    else:
        output = site.build("clean_rt_rows", expect=1) + caplog.text
    said = " ".join(output.split())

    assert f"{TERM}/a.csv, {place}" in said
    assert remedy in said
    assert "Traceback" not in said
    assert "KID" not in said
    assert site.command("export", "clean_rt_rows").exit_code == 1
    assert site.command("export", "responses").exit_code == (1 if asset == "responses" else 0)
    assert site.export(asset, "--stale-ok").equals(good.export(asset))


def test_a_term_proceeds_without_a_file_that_is_set_aside(good, tmp_path):
    site = Site.copy_of(good.root, tmp_path / "site")
    site.deliver(f"responses/{TERM}/b.csv", f"{HEADER}\nKID8X,foundation,MQ1-10,q1,1,3\nKID8X,fou")
    site.run("clean_rt_rows", expect=1)

    entry = {"file": f"{TERM}/b.csv", "reason": "Re-export requested", "approved_by": "Data lead"}
    site.change_policy("responses.set_aside", [entry])
    site.run("clean_rt_rows")

    assert site.export("clean_rt_rows").equals(good.export("clean_rt_rows"))
    ledger = site.export("clean_rt_rows.excluded")[["source_file", "source_row", "reason"]]
    assert ledger.to_numpy().tolist() == [[f"{TERM}/b.csv", row, "set_aside"] for row in (2, 3)]
