import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.policy.model import Policy
from rt_platform.simulation.workspace import TERMS, simulate_workspace
from support.contract import Given, given
from support.workspaces import Site

SUMMARY = ("responses", "clean_rt_rows", "term_summary")


def sitting(seed, growth=0.0):
    """200 children answer two probes of six items. Growth makes all of them better and faster."""
    rng = np.random.default_rng(seed)
    levels = {"student_id": range(200), "probe": ["AADD", "MNA0-100"], "item_id": list("abcdef")}
    rows = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    return rows.assign(
        year_level="year1",
        school_id=np.where(rows["student_id"] < 3, "tiny", rows["student_id"] % 4),
        score=rng.binomial(1, expit(growth), len(rows)).astype(float),
        rt=np.ceil(rng.lognormal(2.3 - growth / 2, 0.4, len(rows))),
    )


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    text = sitting(1).to_csv(index=False)
    return given(tmp_path_factory.mktemp("before"), text, term="2025-T1").build(*SUMMARY)


def is_item(rows, item="a"):
    return (rows["probe"] == "AADD") & (rows["item_id"] == item)


CHANGES = {
    "no_probe_vanished": (lambda r: r[r["probe"] != "AADD"], "AADD has no rows in year1"),
    "no_school_vanished": (lambda r: r[r["school_id"] != "2"], "School 2 had students in 2025-T1"),
    "ids_spelt_as_before": (
        lambda r: r.assign(student_id=r["student_id"].astype(str).str.zfill(2)),
        "only in leading zeros or case: 10",
    ),
    "exclusion_rate_steady": (
        lambda r: r.assign(score=r["score"].mask(is_item(r))),
        "17% of the rows of AADD",
    ),
    "lost_times_steady": (
        lambda r: r.assign(rt=r["rt"].mask(is_item(r) & (r["student_id"] < 120), 0)),
        "10% of the scorable rows of AADD",
    ),
    "item_accuracy_steady": (
        lambda r: r.assign(score=r["score"].mask(is_item(r), 1 - r["score"])),
        "a of AADD in year1 is",
    ),
    "item_time_steady": (
        lambda r: r.assign(rt=r["rt"].mask(is_item(r), 2 * r["rt"])),
        "a of AADD in year1 takes",
    ),
}


@pytest.mark.parametrize("rule", CHANGES)
def test_each_change_raises_its_own_warning_while_growth_raises_none(before, tmp_path, rule):
    change, words = CHANGES[rule]
    text = change(sitting(2, growth=1.5)).to_csv(index=False)
    failed = given(tmp_path, text, previous=before).failures(*SUMMARY, "term_changes")
    assert list(failed) == [rule]
    assert (failed[rule].blocking, failed[rule].n_failed) == (False, 1)
    assert words in failed[rule].messages[0]


def test_a_small_school_is_not_named_since_its_id_could_be_a_students(before, tmp_path):
    text = sitting(2).query("school_id != 'tiny'").to_csv(index=False)
    failed = given(tmp_path, text, previous=before).failures(*SUMMARY, "term_changes")
    assert failed["no_school_vanished"].messages[0].startswith("A small school had students")


def test_with_a_plan_only_planned_probes_are_missed(before, tmp_path):
    policy = {"monitoring": {"planned_probes": {"year1": {"T3": ["AADD", "DMT10"]}}}}
    text = sitting(2).query("probe == 'AADD'").to_csv(index=False)
    tables = given(tmp_path, text, policy, previous=before).build(*SUMMARY, "term_changes")
    assert tables["term_changes"].query("warning")["probe"].tolist() == ["DMT10"]


@pytest.mark.parametrize("students", [150, pytest.param(2500, marks=pytest.mark.long)])
def test_an_ordinary_simulated_year_raises_no_warning(tmp_path, students):
    policy = Policy.model_validate(simulate_workspace(tmp_path, students, outcomes=False))
    previous = {}
    for term in TERMS:
        paths = sorted((tmp_path / "inbox/responses" / term).iterdir())
        files = tuple(SourceFile(path.name, path) for path in paths)
        inputs = Given(policy, files, previous=previous, term=term)
        tables = inputs.build(*SUMMARY)
        if previous:
            changes = inputs.build("term_changes")["term_changes"]
            assert changes["measure"].nunique() == 7
            assert not changes["warning"].any()
        previous = tables


def test_terms_are_compared_in_a_run_even_when_times_are_blocked(tmp_path):
    site = Site.empty(tmp_path / "site")
    site.deliver("responses/2025-T1/a.csv", sitting(1))
    site.deliver("responses/2025-T3/a.csv", sitting(2).query("school_id != '2'").assign(rt=-1))
    site.run("term_changes", expect=1)
    changes = site.export("term_changes")
    warned = changes.loc[changes["warning"], ["term", "previous_term", "school_id"]]
    assert warned.to_numpy().tolist() == [["2025-T3", "2025-T1", "2"]]
    assert "item_time" not in set(changes["measure"])
