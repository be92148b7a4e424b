import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from rt_platform.analysis.evidence.tables import GATES
from rt_platform.analysis.profiles.wording import ADVERSE
from rt_platform.base.policy.model import Policy
from rt_platform.models import MODELS
from support.evidence import diagnostics, results
from support.profiles import build

WITH_SUBGROUPS = Policy.model_validate({"responses": {"subgroups": ["language"]}})


def statuses(given, policy=WITH_SUBGROUPS):
    gates = build("evidence_gates", given, policy)["evidence_gates"]
    assert not gates["evidence"].str.contains("KID").any()
    return gates.set_index(["model", "gate"])["status"]


def without(given, *names):
    return {name: table for name, table in given.items() if name not in names}


def test_external_validity_is_met_where_speed_adds_information():
    assert statuses(results(speed_effect=0.6))["t1c", "external_validity"] == "met"


def test_external_validity_is_not_met_where_speed_and_profiles_add_none():
    found = statuses(results()).xs("external_validity", level="gate")
    assert found[["t1c", "profiles", "a2"]].tolist() == ["not_met", "not_met", "met"]


def test_external_validity_must_hold_with_follow_up_children_too():
    given = results(speed_effect=0.6)
    speed = given["fit_t1c.persons"].groupby("student_id")["mean"].mean()
    pack = given["outcome_pack_b"].set_index("student_id")
    # Enough fast children, at risk and inconclusive, to undo what speed says of the rest.
    contrary = (speed[pack.index] > 0.2) & (np.arange(len(pack)) % 5 < 2)
    pack.loc[contrary, ["p_below_p25", "inconclusive", "follow_up"]] = [0.9, True, True]
    made = build("evidence_gates", given | {"outcome_pack_b": pack.reset_index()})
    gains = made["evidence_gates.external_validity"].query("model == 't1c'")
    assert (gains["brier_gain_lower"] > 0).tolist() == [True, False]
    gate = made["evidence_gates"].query("model == 't1c' and gate == 'external_validity'")
    assert gate["status"].item() == "not_met"


def test_a_joint_model_counts_only_if_its_theta_or_speeds_beat_the_simpler_models():
    given = results(speed_effect=0.6)
    speeds, a2 = given["fit_t1c.persons"], given["fit_a2.persons"]
    given["fit_j1.persons"] = pd.concat([speeds, a2])
    given["fit_j2b.persons"] = pd.concat([speeds, a2.assign(mean=a2["theta"])])
    given["fit_j0.persons"] = given["fit_j2b.persons"]
    found = statuses(given).xs("external_validity", level="gate")
    assert found[["t1c", "j1", "j2b", "j0"]].tolist() == ["met", "not_met", "met", "no_evidence"]


def test_moving_probabilities_across_a_half_hardly_moves_the_gain():
    given = results(speed_effect=0.6)
    pack = given["outcome_pack_b"]
    gains = [
        build("evidence_gates", given | {"outcome_pack_b": pack.assign(p_below_p25=risk)})[
            "evidence_gates.external_validity"
        ]["brier_gain"].to_numpy()
        for edge in (0.499, 0.507)
        for risk in [pack["p_below_p25"].mask(pack["p_below_p25"].between(0.3, 0.7), edge)]
    ]
    assert gains[0] == pytest.approx(gains[1], abs=0.001)


@pytest.mark.parametrize(
    ("options", "expected"), [({"students": 4000}, "met"), ({"bias": 3, "retest": 0.3}, "not_met")]
)
def test_fairness_and_stability_follow_the_truth(options, expected):
    assert set(statuses(results(**options))["t1c"][["fairness", "stability"]]) == {expected}


def test_the_bands_are_unfair_where_a_group_is_at_risk_more_than_its_equals():
    given = results(3000)
    assert statuses(given)["live_bands"].to_dict() == {"fairness": "met"}
    bands = given["live_bands"]
    held_back = (bands["language"] == "other") & (bands["pace"] < -0.7)
    given["live_bands"] = bands.assign(band=bands["band"].mask(held_back, "moderate_risk"))
    assert statuses(given)["live_bands", "fairness"] == "not_met"


def test_a_group_too_small_to_judge_is_named_and_the_gate_is_not_met_without_it():
    given = results(3000)
    students = given["responses.students"].copy()
    students.loc[:39, "language"] = "rare"
    made = build("evidence_gates", given | {"responses.students": students}, WITH_SUBGROUPS)
    (gate,) = made["evidence_gates"].query("model == 'live_bands'").itertuples()
    assert gate.status == "no_evidence"
    assert gate.evidence.endswith('for language "rare".')


@pytest.mark.parametrize(
    ("lasting", "passing", "expected"),
    [
        (ADVERSE, (), "met"),
        (ADVERSE[:1], ADVERSE[1:], "not_met"),
        (ADVERSE[:1], (), "no_evidence"),
    ],
)
def test_the_profiles_are_stable_only_if_each_adverse_label_is(lasting, passing, expected):
    given = results()
    labels = given["profiles"].assign(profile="efficient_accurate")
    for number, label in enumerate(lasting):
        labels.loc[labels.index // 2 % 10 == number, "profile"] = label
    for label in passing:
        labels.loc[labels.index % 40 == 9, "profile"] = label
    made = build("evidence_gates", given | {"profiles": labels})
    stability = made["evidence_gates"].query("gate == 'stability'").set_index("model")["status"]
    assert stability[["t1c", "profiles"]].tolist() == ["met", expected]
    assert made["evidence_gates.profile_stability"]["kappa"].min() > 0.7


def test_each_gate_says_no_evidence_when_what_it_needs_is_missing():
    given = without(results(terms=("2025-T3",)), "outcome_pack_b")
    assert statuses(given, Policy())["t1c"].to_dict() == dict.fromkeys(GATES, "no_evidence") | {
        "diagnostics": "met",
        "rounding_confirmed": "not_met",
    }


def test_with_no_fit_at_all_every_model_is_listed_and_meets_nothing():
    given = {"responses.students": results(30)["responses.students"]}
    found = statuses(given)
    assert {(model, gate) for model in MODELS for gate in GATES} <= set(found.index)
    assert "met" not in set(found)


@pytest.mark.parametrize(
    ("given", "gate"),
    [
        (results(100, speed_effect=2), "external_validity"),
        (without(results(speed_effect=2), "fit_a2.persons"), "external_validity"),
        (without(results(), "fit_a2.persons"), "fairness"),
        (without(results(), "profiles"), "fairness"),
        (results(40, seed=2), "fairness"),
        (results(25, retest=0.99), "stability"),
    ],
    ids=["four schools", "no A2", "no quintiles", "no profiles", "small group", "few children"],
)
def test_too_little_is_no_evidence(given, gate):
    assert statuses(given)["t1c", gate] == "no_evidence"


def test_the_roster_supplies_schools_and_subgroups_that_the_exports_lack():
    given = results(speed_effect=0.6, bias=3)
    students = given["responses.students"]
    given["responses.students"] = students.assign(school_id=None, language=None)
    gates = ["external_validity", "fairness"]
    assert statuses(given)["t1c"][gates].tolist() == ["no_evidence", "no_evidence"]
    given["roster"] = students.drop(columns="term").drop_duplicates()
    assert statuses(given)["t1c"][gates].tolist() == ["met", "not_met"]


def test_a_failed_model_is_not_met_and_leaves_the_others_alone():
    found = statuses(results() | {"fit_j2a.diagnostics": diagnostics("fail", np.nan)})
    assert found["j2a", "diagnostics"] == "not_met"
    assert "met" not in set(found["j2a"])
    assert found["t1c", "diagnostics"] == "met"


def test_a_models_own_checks_decide_its_first_three_gates():
    checks = pd.DataFrame({"level": ["family", "item"], "family": "f", "statistic": "accuracy"})
    gates = ["diagnostics", "predictive_checks", "prior_sensitivity"]

    def own_checks(status, passed):
        return statuses(
            results(50)
            | {
                "fit_t1c.diagnostics": diagnostics(status),
                "predictive_checks_t1c": checks.assign(passed=[passed, False]),
                "prior_sensitivity_t1c": pd.DataFrame({"parameter": ["a", "b"]}).assign(
                    passed=[True, passed]
                ),
            }
        )["t1c"][gates]

    assert set(own_checks("pass", True)) == {"met"}
    assert set(own_checks("warn", False)) == {"not_met"}


def test_the_policy_confirms_rounding_and_signs_off_one_model_at_a_time():
    policy = Policy.model_validate(
        {
            "responses": {"rounding_confirmed": True},
            "evidence": {"sign_off": {"profiles": {"name": "The board", "date": "2025-11-30"}}},
        }
    )
    found = statuses(results(50), policy)
    assert set(found["profiles"][["rounding_confirmed", "sign_off"]]) == {"met"}
    assert found["t1c", "sign_off"] == "no_evidence"


@pytest.mark.parametrize(
    "entry",
    [{"t1c": {"name": "The board"}}, {"t9": {"name": "The board", "date": "2025-11-30"}}],
)
def test_a_sign_off_needs_a_known_model_a_name_and_a_date(entry):
    with pytest.raises(ValidationError):
        Policy.model_validate({"evidence": {"sign_off": entry}})
