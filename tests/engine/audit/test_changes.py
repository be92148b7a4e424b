import pandas as pd

from support.terms import child, export

NORTH = "responses/2025-T3/north.csv"


def diff(site, table, tmp_path):
    result = site.command("diff", table, "--out", tmp_path / "diff.csv")
    assert result.exit_code == 0, result.output
    return result.stdout, pd.read_csv(tmp_path / "diff.csv")


def test_a_correction_is_told_from_the_cut_that_it_moved(small_site, tmp_path):
    rows = export()
    best = rows.groupby("student_id")["score"].sum().nlargest(8).index
    corrected = rows.assign(score=rows["score"].mask(rows["student_id"].isin(best), 0))
    # Bands read no time, so a changed time is not the child's own data here.
    small_site.deliver(NORTH, corrected.assign(rt=rows["rt"] + 1))
    small_site.build("live_bands")

    summary, cells = diff(small_site, "live_bands", tmp_path)

    bands = cells[cells["column"] == "band"]
    assert set(bands.query("cause == 'own_data'")["student_id"]) == set(best)
    assert set(bands.query("cause == 'own_data'")["before"]) == {"low_risk"}
    assert len(bands.query("cause == 'shared_threshold'")) > 0
    assert "score_m0 2025-T3 changed" in summary


def test_a_policy_change_is_named_and_blamed_on_no_child(small_site, tmp_path):
    small_site.change_policy("bands.moderate_risk_percentile", 60)
    small_site.build("live_bands")

    summary, cells = diff(small_site, "live_bands", tmp_path)

    assert "policy key bands changed" in summary
    assert set(cells["cause"]) == {"shared_threshold"}


def test_added_and_removed_children_are_listed(small_site, tmp_path):
    rows = export()
    small_site.deliver(NORTH, rows.replace({child(3): child(50)}))
    small_site.build("score_m0")

    _, cells = diff(small_site, "score_m0", tmp_path)

    assert cells[["student_id", "change"]].to_numpy().tolist() == [
        [child(3), "removed"],
        [child(50), "added"],
    ]


def test_a_first_version_has_nothing_to_differ_from(small_site):
    assert "no previous version" in small_site.command("diff", "fit_t1b").stdout
