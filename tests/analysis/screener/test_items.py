"""Item statistics against SciPy and statsmodels, and planted faults against the flags."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from statsmodels.stats.contingency_tables import StratifiedTable

from rt_platform.analysis.screener.item_bias import mantel_haenszel
from rt_platform.base.policy.model import Policy
from support.achievement import TERM, Bench, responses, sitting

POLICY = Policy(responses={"subgroups": ["language"]})


def cohort(size=1500, gap=0.0, items=24, seed=1, alter=lambda p, other: p):
    """Rasch responses to two probes, cut off at random. A quarter of the children are `other`."""
    rng = np.random.default_rng(seed)
    ids, other = np.array([f"KID{n:05d}" for n in range(size)]), np.arange(size) % 4 == 0
    logit = (rng.normal(size=size) - gap * other)[:, None] + rng.uniform(0.5, 2, items)
    right = rng.random(logit.shape) < alter(expit(logit), other)
    position = np.arange(items) // 2 + 1
    child, item = np.nonzero(position <= rng.integers(4, items // 2 + 1, (size, 1)))
    rows = {
        "student_id": ids[child],
        "probe": np.where(item % 2, "AADD", "ASDD"),
        "item_id": [f"q{n:02d}" for n in item],
        "position": position[item],
        "score": right[child, item].astype(float),
    }
    students = pd.DataFrame({"student_id": ids, "language": np.where(other, "other", "english")})
    return {
        "responses": responses(pd.DataFrame(rows)),
        "responses.students": students.assign(term=TERM),
    }


def built(tables, *assets, policy=POLICY):
    bench = Bench(dict(tables), policy)
    return bench.tables, bench.build(*assets or ["item_analysis"])


def flags(tables):
    return tables["item_analysis"].set_index("item_id")["flag"].dropna().to_dict()


@pytest.fixture(scope="module")
def sound():
    tables, failed = built(cohort(size=6000, gap=1.0))
    assert not failed
    return tables


def test_mantel_haenszel_agrees_with_statsmodels():
    reference, focal = np.random.default_rng(1).integers(0, 25, (2, 5, 6, 2))
    reference[:, 0], focal[:, 0] = 0, [0, 1]  # a stratum of one child tells nothing
    found = mantel_haenszel(reference.reshape(-1, 2), focal.reshape(-1, 2), np.arange(30) // 6)
    for item, ours in found.iterrows():
        strata = np.stack([reference[item, 1:, ::-1], focal[item, 1:, ::-1]], axis=1)
        theirs = StratifiedTable(list(strata))
        upper, lower = -2.35 * np.array(theirs.logodds_pooled_confint())
        expected = [-2.35 * theirs.logodds_pooled, lower, upper]
        assert ours.tolist() == pytest.approx([*expected, theirs.test_null_odds(True).pvalue])


def test_an_items_figures_are_those_of_the_children_who_reached_it(sound):
    wide = sound["responses"].pivot(index="student_id", columns="item_id", values="score")
    reached = wide.dropna(subset="q20")
    row = sound["item_analysis"].set_index("item_id").loc["q20"]
    rest = reached.drop(columns="q20").mean(axis="columns")
    assert (row.n, row.median_position) == (len(reached), 11)
    assert row.p_correct == pytest.approx(reached["q20"].mean())
    assert row.r_rest == pytest.approx(stats.pearsonr(reached["q20"], rest).statistic)


def test_items_that_follow_the_model_have_an_infit_of_one(sound):
    assert sound["item_analysis"]["infit"].to_numpy() == pytest.approx(1, abs=0.06)


def test_a_gap_in_achievement_between_groups_is_not_taken_for_bias(sound):
    assert not flags(sound)
    assert len(sound["item_analysis.dif"]) == 24
    assert sound["item_analysis.dif"]["delta"].mean() == pytest.approx(0, abs=0.25)


def test_what_a_subgroups_schools_have_not_taught_is_not_taken_for_bias():
    number = np.arange(4000)
    gathered = np.where(number % 4 == 0, number % 20 > 0, number % 20 == 1)  # 80% and 7%

    def untaught(p, _):
        p[gathered, 3] /= p[gathered, 3] + (1 - p[gathered, 3]) * np.exp(1.5)
        return p

    given = cohort(size=4000, alter=untaught)
    assert "q03" in flags(built(given)[0])  # while no school is known
    schools = [f"{own}-{n // 100}" for own, n in zip(gathered, number, strict=True)]
    given["responses.students"]["school_id"] = schools
    tables, _ = built(given)
    assert not flags(tables) and len(tables["item_analysis.dif"]) == 24

    given["responses.students"]["school_id"] = given["responses.students"]["language"]
    assert "schools that have both" in built(given)[0]["item_analysis.groupings"]["reason"].item()


def test_a_biased_item_is_found_and_sized():
    def harder(p, other):
        p[other, 3] /= p[other, 3] + (1 - p[other, 3]) * np.e
        return p

    tables, failed = built(cohort(size=4000, gap=0.5, alter=harder))
    row = tables["item_analysis.dif"].set_index("item_id").loc["q03"]
    assert flags(tables) == {"q03": "possible_bias"}
    assert (row.subgroup, row.reference, row["size"]) == ("other", "english", "large")
    assert row.delta == pytest.approx(-2.35, abs=0.6)
    assert not failed["items_are_unbiased"].blocking


@pytest.mark.parametrize("chooses_the_key", [1, 1 / 3, 0])
def test_a_wrong_key_is_flagged_and_warned_of_with_the_terms_scores(chooses_the_key):
    def miskeyed(p, _):
        p[:, 4] = (1 - p[:, 4]) * chooses_the_key
        return p

    tables, failed = built(cohort(size=300, alter=miskeyed), "score_m0", "item_analysis")
    assert flags(tables) == {"q04": "likely_wrong_key"}
    warning = failed["answer_keys_look_right"]
    assert not warning.blocking and "ASDD, item q04" in warning.messages[0]


def test_an_item_that_is_only_hard_is_not_flagged():
    def hard(p, _):
        p[:, 4] /= p[:, 4] + (1 - p[:, 4]) * np.exp(3.5)
        return p

    assert not flags(built(cohort(size=600, alter=hard), policy=Policy())[0])


@pytest.mark.parametrize(
    ("columns", "reason"),
    [(["student_id", "term"], "No export or roster"), (slice(None), "30 scores from each")],
)
def test_where_bias_cannot_be_judged_the_rest_is_given_with_the_reason(columns, reason):
    given = cohort(size=40)
    tables, _ = built(given | {"responses.students": given["responses.students"].loc[:, columns]})
    assert tables["item_analysis.dif"].empty and len(tables["item_analysis"]) == 24
    assert reason in tables["item_analysis.groupings"]["reason"].item()


def test_children_who_answer_one_item_each_and_all_rightly_break_nothing():
    rows = [sitting(f"KID{n:05d}", "AADD", [1], item_id=f"q{n % 3}") for n in range(400)]
    tables, failed = built(cohort(size=400) | {"responses": responses(*rows)})
    assert not failed and tables["item_analysis"]["r_rest"].isna().all()
