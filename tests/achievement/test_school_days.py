"""A band comes only from a sound sitting, and is a standing in the whole year level."""

import tomllib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import percentileofscore

from rt_platform.achievement.item_statistics import term_items
from rt_platform.achievement.tables import AT_RISK
from rt_platform.base.policy.model import Policy
from rt_platform.simulation import mishaps
from rt_platform.simulation.school_days import TIDY
from support.achievement import responses
from support.bands import sat
from support.contract import TERM
from support.school_days import (
    APPROVED,
    BEFORE,
    FIRST_CLASS,
    FIRST_SCHOOL,
    bands_of,
    blocking,
    exported,
    in_class,
    roster,
    term_of,
)

PROBE, ITEM = "AADD", "AADD_003"


@pytest.fixture(scope="module")
def rows():
    return exported()


@pytest.fixture(scope="module")
def final(tmp_path_factory, rows):
    return bands_of(term_of(tmp_path_factory.mktemp("final"), rows))


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    """The tables of term 1."""
    term = term_of(tmp_path_factory.mktemp("before"), exported(BEFORE), term=BEFORE)
    return term.build("responses", "score_m0", "live_bands")


def at_risk(bands):
    return bands["band"].isin(AT_RISK)


def keys_in(message):
    """The policy's keys that a message offers in brackets."""
    return tomllib.loads(f"keys = {{{message.rpartition('[')[2].rstrip('].')}}}")["keys"]


def test_a_term_that_everybody_sat_is_ranked_as_it_is_whatever_came_before(
    tmp_path, rows, final, before
):
    term = term_of(tmp_path, rows, previous=before)
    assert not term.failures("responses")
    pd.testing.assert_frame_equal(bands_of(term), final)
    whole = final[final["left_out"].isna()]
    expected = percentileofscore(final["raw_score"], whole["raw_score"], kind="mean")
    assert whole["percentile"].to_numpy() == pytest.approx(expected, abs=1)
    assert not final["provisional"].any()


@pytest.mark.parametrize("fault", ["a school at 0", "a class's probe at 0", "a school at 1"])
def test_dead_scores_block_and_name_the_file_the_group_and_the_probe(tmp_path, rows, fault):
    school = rows["school_id"] == FIRST_SCHOOL
    which = in_class(rows) & (rows["probe"] == PROBE) if "class" in fault else school
    (message,) = blocking(
        term_of(tmp_path, mishaps.scored_as(rows, which, int(fault[-1])))
    ).values()
    keys = keys_in(message)
    assert message.startswith(f"{TERM}/first.csv") and keys["school_id"] == FIRST_SCHOOL
    assert "class" not in fault or (keys["class_id"], keys["probe"]) == (FIRST_CLASS, PROBE)


def test_scores_that_are_all_0_block_with_nobody_to_compare_them_with(tmp_path, rows):
    alone = rows[rows["school_id"] == FIRST_SCHOOL]
    term = term_of(tmp_path, mishaps.scored_as(alone, alone["probe"] == PROBE, 0))
    assert set(blocking(term)) == {"scores_are_alive"}


def test_the_keys_in_the_message_set_dead_scores_aside_or_accept_them(tmp_path, rows):
    dead = mishaps.scored_as(
        rows, (rows["school_id"] == FIRST_SCHOOL) & (rows["probe"] == PROBE), 0
    )
    entry = keys_in(blocking(term_of(tmp_path, dead))["scores_are_alive"]) | APPROVED

    aside = term_of(tmp_path, dead, {"responses": {"set_aside": [entry]}})
    assert set(aside.failures("responses")) == {"no_rows_set_aside"}
    bands = bands_of(aside)
    unsat = (rows["school_id"] == FIRST_SCHOOL) & (rows["probe"] == PROBE)
    pd.testing.assert_frame_equal(bands, bands_of(term_of(tmp_path / "unsat", rows[~unsat])))

    def accepting(**changes):
        accepted = entry | {"check": "scores_are_alive"} | changes
        return blocking(term_of(tmp_path, dead, {"responses": {"accepted": [accepted]}}))

    assert not accepting()
    assert accepting(term=BEFORE)


def test_an_earlier_terms_file_blocks_until_it_is_accepted(tmp_path, rows, before):
    old = exported(BEFORE)
    again = pd.concat(
        [old[old["school_id"] == FIRST_SCHOOL], rows[rows["school_id"] != FIRST_SCHOOL]]
    )
    message = blocking(term_of(tmp_path, again, previous=before))["sittings_are_new"]
    assert message.startswith(f"{TERM}/first.csv") and BEFORE in message

    accepted = [keys_in(message) | APPROVED | {"check": "sittings_are_new"}]
    policy = {"responses": {"accepted": accepted}}
    assert not blocking(term_of(tmp_path, again, policy, previous=before))


def test_a_reversed_probe_blocks(tmp_path, rows):
    term = term_of(tmp_path, mishaps.reversed_keys(rows, rows["probe"] == PROBE))
    assert keys_in(blocking(term)["probe_keys_look_right"])["probe"] == PROBE


def test_a_wrongly_keyed_item_counts_for_nobody_until_it_is_accepted(tmp_path, rows, final):
    is_item = rows["item_id"] == ITEM
    wrong = mishaps.reversed_keys(rows, is_item)
    right = rows[is_item].set_index("student_id")["score"].reindex(final.index)
    term = term_of(tmp_path, wrong)
    assert set(term.failures("responses", "score_m0")) == {"answer_keys_look_right"}
    assert bands_of(term)["raw_score"].equals(final["raw_score"] - right.fillna(0))

    accepted = [{"check": "answer_keys_look_right", "item_id": ITEM} | APPROVED]
    bands = bands_of(term_of(tmp_path, wrong, {"responses": {"accepted": accepted}}))
    assert bands["raw_score"].equals(final["raw_score"] + (1 - 2 * right).fillna(0))


def test_a_stopped_class_must_sit_again_and_is_ranked_with_nobody(tmp_path, rows):
    term = term_of(tmp_path, exported(days=replace(TIDY, stopped_classes=1)))
    bands, absent = bands_of(term), bands_of(term_of(tmp_path, rows[~in_class(rows)]))
    stopped = bands.drop(absent.index)
    assert stopped["reason"].tolist() == ["sit_again"] * 13 and stopped["band"].isna().all()
    assert bands["percentile"][absent.index].equals(absent["percentile"])


def test_a_stopped_class_is_found_when_it_is_half_of_the_first_school(tmp_path, rows, before):
    first = rows[(rows["school_id"] == FIRST_SCHOOL) & ~(in_class(rows) & (rows["position"] > 3))]
    bands = bands_of(term_of(tmp_path, first, previous=before)).reset_index()
    assert (bands["reason"] == "sit_again").equals(in_class(bands))


def test_a_class_that_stopped_one_probe_is_banded_by_the_others(tmp_path, rows):
    lost = in_class(rows) & (rows["probe"] == PROBE) & (rows["position"] > 4)
    bands = bands_of(term_of(tmp_path, rows[~lost])).reset_index()
    own = bands[in_class(bands)]
    assert own["band"].notna().all() and own["left_out"].str.contains("AADD: stopped").all()


def test_a_child_who_misses_their_stopped_classs_resit_must_still_sit_again(tmp_path, rows, final):
    missed = rows.loc[in_class(rows), "student_id"].iloc[0]
    resit = rows[in_class(rows) & (rows["student_id"] != missed)].assign(attempt=2)
    files = {"a.csv": rows[~(in_class(rows) & (rows["position"] > 3))], "resit.csv": resit}
    bands = bands_of(term_of(tmp_path, files))
    assert bands.loc[missed, "reason"] == "sit_again"
    assert bands["raw_score"].drop(missed).equals(final["raw_score"].drop(missed))


@pytest.mark.parametrize(("answers", "counts"), [(1, False), (2, True)])
def test_two_wrong_answers_and_then_none_are_evidence(tmp_path, rows, final, answers, counts):
    quick = final.nlargest(3, "n_scorable").index
    bands = bands_of(term_of(tmp_path, mishaps.stalled(rows, quick, PROBE, answers)))
    assert bands["form"][quick].str.contains(PROBE).tolist() == [counts] * 3


def test_a_resit_beats_a_longer_first_attempt_that_was_clicked_through(tmp_path, rows, final):
    able = final.nlargest(2, "reached_accuracy").index
    bands = bands_of(term_of(tmp_path, mishaps.clicked_through(rows, able)))
    pd.testing.assert_frame_equal(bands, final)


def test_an_able_first_school_is_not_given_its_own_quarter_at_risk(tmp_path, rows, final, before):
    able = before["live_bands"].nlargest(25, "percentile")["student_id"]
    bands = bands_of(term_of(tmp_path, rows[rows["student_id"].isin(able)], previous=before))
    assert bands["provisional"].all() and at_risk(bands).equals(at_risk(final)[bands.index])


def test_without_a_roster_the_year_level_is_everyone_seen_that_year(tmp_path, before):
    first = exported(days=replace(TIDY, yet_to_sit=5 / 6))
    listed, unlisted = (
        bands_of(term_of(tmp_path, first, enrolled=enrolled, previous=before))
        for enrolled in (roster(), roster()[:0])
    )
    assert unlisted["band"].count() == 25
    pd.testing.assert_frame_equal(unlisted, listed)


@pytest.mark.parametrize(("n", "is_banded"), [(14, False), (15, True)])
def test_fifteen_children_are_enough_with_last_years_percentiles(
    tmp_path, rows, before, n, is_banded
):
    last_year = before["live_bands"].assign(term="2024-T4", year_level="foundation")
    last_year.loc[[0, 99], "percentile"] = [100, 0]  # as late children's may be
    some = rows[rows["student_id"].isin(roster()["student_id"][:n])]
    bands = bands_of(term_of(tmp_path, some, previous={"live_bands": last_year}))
    assert bands["band"].notna().tolist() == [is_banded] * n


@pytest.mark.parametrize(("n", "is_provisional"), [(119, True), (120, False)])
def test_bands_are_provisional_until_four_fifths_have_sat(tmp_path, rows, n, is_provisional):
    term = term_of(tmp_path, rows[rows["student_id"].isin(roster()["student_id"][:n])])
    assert bands_of(term)["provisional"].tolist() == [is_provisional] * n
    assert ("year_level_has_sat" in term.failures("live_bands")) == is_provisional


def test_flagged_children_who_give_the_same_answers_in_a_retest_stay_at_risk(tmp_path, before):
    old, flagged = exported(BEFORE), before["live_bands"].pipe(lambda b: b[at_risk(b)])
    retest = {"retest.csv": old[old["student_id"].isin(flagged["student_id"])]}
    term = term_of(tmp_path, retest, previous=before)
    failed = term.failures("responses")
    assert list(failed) == ["retests_are_new"] and not failed["retests_are_new"].blocking
    bands = bands_of(term)
    assert at_risk(bands).mean() > 0.85 and bands["provisional"].all()


def test_weak_schools_on_probes_of_their_own_are_ranked_through_the_earlier_term(
    tmp_path, rows, final, before
):
    weakest = before["live_bands"].nsmallest(45, "percentile")["student_id"]
    is_apart = rows["student_id"].isin(weakest)
    apart = rows.assign(item_id=rows["item_id"] + np.where(is_apart, "x", ""))
    bands = bands_of(term_of(tmp_path, apart, previous=before)).loc[weakest]
    assert at_risk(bands).sum() == pytest.approx(at_risk(final)[weakest].sum(), abs=7)
    assert "ranked_apart" not in set(bands["caution"]) and not bands["provisional"].any()


def test_a_retest_of_children_whom_teachers_pick_flags_far_more_than_a_quarter(tmp_path, before):
    retest = exported(days=replace(TIDY, retested=0.2))
    bands = bands_of(term_of(tmp_path, retest, previous=before))
    assert len(bands) == 30 and at_risk(bands).mean() > 0.5


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("score", [120, -120, 1e30])
def test_a_score_out_of_range_is_left_to_its_rule_and_judges_no_item(score):
    sound = sat("MQ1-10", np.arange(40) % 21)
    items = term_items(responses(sound.assign(score=[score, *sound["score"][1:]])), Policy())
    assert items["n"].tolist() == [39] + [40] * 19
    assert items["p_correct"][0] == sound["score"][sound["position"] == 1].sum() / 39
