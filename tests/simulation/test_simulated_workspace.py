from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.screener import DEFAULT_PROBES
from rt_platform.errors import InputError
from rt_platform.simulation.school_days import TIDY
from rt_platform.simulation.workspace import simulate_workspace

SITTING = ["student_id", "term", "probe"]


def delivered(root, suffix="csv"):
    read = getattr(pd, f"read_{suffix}")
    files = sorted(root.glob(f"inbox/responses/*/*.{suffix}"))
    return pd.concat([read(f).assign(term=f.parent.name) for f in files], ignore_index=True)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.csv")}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("simulated")
    simulate_workspace(root, 400)
    return root


@pytest.fixture(scope="module")
def rows(root):
    kinds = pd.read_csv(root / "truth/students.csv")[["student_id", "kind"]]
    probes = pd.DataFrame({name: dict(probe) for name, probe in DEFAULT_PROBES.items()}).T
    return delivered(root).merge(kinds).join(probes[["family", "timing"]], on="probe")


@pytest.fixture(scope="module")
def clean(rows):
    legacy = (rows["probe"] == "ASDD") & (rows["term"] == "2025-T3")
    return rows[~legacy].query("timing == 'timed' and not is_practice and score >= 0 and rt > 0")


def test_timed_probes_are_as_thin_as_real_ones(clean):
    assert 0.8 < clean["score"].mean() < 0.9
    assert clean["rt"].median() == 5
    assert (clean["rt"] % 1 == 0).all()
    assert 5 <= clean.groupby(SITTING).size().median() <= 10
    assert 16 < clean.groupby(["student_id", "term"]).size().mean() < 20
    assert clean[clean["position"] > 20].groupby("item_id").size().median() < 10


def test_every_probe_is_sat_and_arithmetic_by_half_of_year_1(rows):
    assert set(rows["probe"]) == set(DEFAULT_PROBES)
    sat = rows.query("year_level == 'year1'").groupby("family")["student_id"].nunique()
    assert sat["arithmetic"] == 200


def test_the_exports_have_the_faults_of_real_ones(rows):
    timed = rows.query("timing == 'timed' and not is_practice")
    scored = timed.dropna(subset="score")
    assert (scored["rt"].min(), scored["rt"].max()) == (0, 60)
    assert scored["rt"].isna().any()
    assert rows.loc[rows["is_practice"], "item_id"].str.contains("_Prac").mean() == 1
    assert 0.1 < (timed.groupby(SITTING).size() == 30).mean() < 0.3
    assert 0.95 < rows.groupby(["student_id", "term"]).ngroups / (800 * 3) < 1


def test_planted_children_behave_as_their_kind(clean):
    by_kind = clean.groupby("kind")
    accuracy, seconds = by_kind["score"].mean(), by_kind["rt"].median()
    reached = clean.groupby(["kind", *SITTING]).size().groupby("kind").mean()
    assert accuracy["rapid_guesser"] < 0.6 < accuracy["typical"] < accuracy["slow_accurate"]
    assert seconds["rapid_guesser"] < seconds["typical"] < seconds["slow_accurate"]
    assert reached["interrupted"] < 0.6 * reached["typical"]


def test_recorded_times_and_scores_follow_the_true_values(root, clean):
    persons = pd.read_csv(root / "truth/persons.csv")
    theta = persons.query("trait == 'theta'").set_index(["student_id", "term"])["value"]
    known = (
        clean.query("kind == 'typical' and position <= 3")
        .merge(persons.rename(columns={"trait": "family", "value": "speed"}))
        .merge(pd.read_csv(root / "truth/items.csv")[["year_level", "item_id", "b", "beta"]])
        .join(theta.rename("theta"), on=["student_id", "term"])
    )
    residual = np.log(known["rt"]) - (known["beta"] - known["speed"])
    assert residual.mean() == pytest.approx(0, abs=0.02)
    assert residual.std() == pytest.approx(0.45, abs=0.03)
    expected = 1 / (1 + np.exp(known["b"] - known["theta"]))
    assert known["score"].mean() == pytest.approx(expected.mean(), abs=0.015)
    growth = persons.pivot_table("value", "term", "trait")
    assert (growth.diff().iloc[1:] > 0).all(axis=None)


@pytest.fixture(scope="module")
def sittings(root):
    return pd.read_csv(root / "truth/sittings.csv").merge(
        pd.read_csv(root / "truth/persons.csv").query("trait == 'theta'"), how="left"
    )


def test_the_truth_of_each_sitting_describes_its_last_attempt(rows, sittings):
    answers = rows.query("not is_practice and (score >= 0 or rt >= 0)")
    last = answers[answers["attempt"] == answers.groupby(SITTING)["attempt"].transform("max")]
    seen = last.groupby(SITTING).agg(
        n=("position", "max"), attempt=("attempt", "max"), item=("item_id", "first")
    )
    both = sittings.join(seen, on=SITTING).fillna({"n": 0, "item": ""})
    assert both["n"].equals(both["n_reached"].astype(float))
    assert (both["n"] == 0).equals(both["state"] == "not_sat")
    assert (both["attempt"] == 2).equals(both["event"] == "resat")
    assert both["item"].str.endswith("_old").equals(both["older_form"])
    assert set(both.loc[both["event"] == "crashed", "n"]) == {1, 2}
    assert both["event"].nunique() == 8 and both["older_form"].any()


def test_the_weak_are_excused_and_the_abler_schools_sit_arithmetic(sittings):
    theta = sittings.query("probe == 'AADD' and term == '2025-T4'").groupby("event")["value"]
    assert theta.max()["excused"] < theta.min()["none"]
    assert theta.mean()["not_offered"] < theta.mean()["none"] - 0.2


def test_children_time_out_at_the_policys_limit_and_stop_early_before_it(tmp_path, sittings):
    probes = Policy.model_validate(simulate_workspace(tmp_path, 1, terms=["2025-T4"])).probes
    limit = sittings["probe"].map({name: probe.time_limit_sec for name, probe in probes.items()})
    used = (sittings["seconds"] / limit).groupby(sittings["state"])
    assert used.max()["stopped_early"] < 1 <= used.min()["timed_out"]


def test_rapid_clickers_and_fast_estimators_are_told_apart_by_their_error(root, rows):
    styles = pd.read_csv(root / "truth/students.csv")[["student_id", "number_line_style"]]
    lines = rows.query("family == 'number_line'").merge(styles).groupby("number_line_style")
    seconds, score = lines["rt"].median(), lines["score"].mean()
    assert max(seconds["rapid_clicker"], seconds["fast_estimator"]) < seconds["deliberate"] / 3
    assert score["rapid_clicker"] < 0.75 < score["deliberate"] < score["fast_estimator"]


def one_term(root, days=TIDY, **options):
    simulate_workspace(
        root, 400, year_levels=["year1"], terms=["2025-T4"], outcomes=False, days=days, **options
    )
    return delivered(root).query("not is_practice")


@pytest.fixture(scope="module")
def tidy(tmp_path_factory):
    return one_term(tmp_path_factory.mktemp("tidy"))


def test_an_event_takes_rows_away_and_changes_no_others(tmp_path, tidy):
    messy = one_term(tmp_path, replace(TIDY, absent=0.1, excused=0.1))
    assert len(messy.merge(tidy)) == len(messy) < 0.9 * len(tidy)


def test_planted_faults_touch_their_own_items_and_subgroup(tmp_path, tidy):
    faults = {"wrong_keys": ["AADD_001"], "biased_items": {"AADD_002": 3}, "slower_devices": 2}
    faulty = one_term(tmp_path, **faults)
    before, after = (r.pivot_table("score", "item_id", "language") for r in (tidy, faulty))
    assert (after.loc["AADD_001"] < 0.2).all()
    fall = (before - after).loc["AADD_002"]
    assert fall["english"] == 0 and fall["other"] > 0.3
    before, after = (
        r.query("position == 1").groupby("language")["rt"].mean() for r in (tidy, faulty)
    )
    assert (after / before).tolist() == pytest.approx([1, 2], abs=0.1)


def test_under_a_trade_off_the_fast_lose_accuracy_and_the_slow_gain(tmp_path, tidy):
    traded = one_term(tmp_path, trade_off=3.3)
    speed = pd.read_csv(tmp_path / "truth/persons.csv").query("trait == 'arithmetic'")
    before, after = (
        r.query("probe == 'AADD'").groupby("student_id")["score"] for r in (tidy, traded)
    )
    assert (after.mean() - before.mean()).corr(speed.set_index("student_id")["value"]) < -0.5


def test_a_parallel_sitting_has_the_same_children_and_fresh_answers(tmp_path, tidy):
    again = one_term(tmp_path, sitting=2)
    first, second = (r.groupby("student_id")["score"].sum() for r in (tidy, again))
    assert 0.7 < first.corr(second) < 0.97


def test_a_seed_fixes_a_term_whichever_others_are_simulated(tmp_path):
    simulate_workspace(tmp_path / "year", 12)
    simulate_workspace(tmp_path / "same", 12, terms=["2025-T3"])
    simulate_workspace(tmp_path / "other", 12, seed=2, terms=["2025-T3"])
    year, same, other = (
        contents(tmp_path / name / "inbox/responses/2025-T3") for name in ("year", "same", "other")
    )
    assert year == same != other


def test_parquet_holds_the_same_rows_as_csv(tmp_path):
    for suffix in ("csv", "parquet"):
        simulate_workspace(tmp_path, 12, year_levels=["year1"], file_format=suffix, outcomes=False)
    text, parquet = delivered(tmp_path), delivered(tmp_path, "parquet")
    pd.testing.assert_frame_equal(text, parquet.astype(text.dtypes))


def test_one_student_is_enough_and_the_overrides_are_a_valid_policy(tmp_path):
    policy = Policy.model_validate(simulate_workspace(tmp_path, 1))
    assert policy.simulated
    assert policy.year_levels["year1"].pat_mean is not None
    assert set(policy.responses.subgroups) <= set(delivered(tmp_path).columns)


@pytest.mark.parametrize(
    "options",
    [
        {"students": 0},
        {"seed": -1},
        {"terms": ["2025-T2"]},
        {"year_levels": ["year9"]},
        {"biased_items": {"AADD_999": 1}},
        {"wrong_keys": ["BNL0-20_001"]},
    ],
)
def test_an_impossible_request_writes_nothing(tmp_path, options):
    with pytest.raises(InputError):
        simulate_workspace(tmp_path, **options)
    assert not list(tmp_path.iterdir())
