"""Each gate of a release, and what a release does, on frames."""

import tomllib

import pandas as pd
import pytest

from rt_platform.analysis.evidence.children import by_person
from rt_platform.analysis.release import gates, record, review, sent
from rt_platform.analysis.release.readiness import policy_lines, readiness
from rt_platform.analysis.screener import risk
from rt_platform.base.policy.loading import parse_policy
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.template import render_policy
from rt_platform.base.schema.result import Result
from rt_platform.errors import PolicyError
from rt_platform.expectations.engine import judge
from rt_platform.expectations.validation import rule_checks
from support.evidence import diagnostics, results
from support.profiles import Child, Held, build, classmates, frames
from support.screener import year_level

POLICY = parse_policy({"responses": {"subgroups": ["language"], "rounding_confirmed": True}})
ORDINARY = {"year_level": "year1", "n_scorable": 8, "usual_n_scorable": 8, "reached_accuracy": 0.7}
HIGH, MODERATE, LOW = "high_risk", "moderate_risk", "low_risk"


@pytest.fixture(scope="module")
def fitted():
    scored, models = risk.fit(year_level(1), 30)
    scored = scored.assign(p_risk=scored["p_below_p25"], fit_status="pass", **ORDINARY)
    return scored.assign(language=scored.index % 2), models.assign(year_level="year1")


def risk_gates(children):
    groups = by_person(children)[["school_id", "language"]].astype("string")
    return gates.risk_gates(children, groups, POLICY).assign(year_level="year1")


def against_one_language(children):
    return children["p_risk"] + 0.4 * children["language"]


@pytest.mark.parametrize(
    ("changed", "lacks"),
    [
        ({}, ()),
        ({"fit_status": "warn"}, ("diagnostics",)),
        ({"p_risk": lambda children: -children["percentile"]}, ("external_validity",)),
        ({"fitted_on": "other_children"}, ("external_validity",)),
        ({"school_id": lambda children: children.index % 4}, ("external_validity",)),
        ({"p_risk": against_one_language}, ("external_validity", "fairness")),
    ],
    ids=["better", "warned", "M0's own order", "no school held out", "four schools", "unfair"],
)
def test_the_risk_model_lacks_the_gate_that_it_fails_and_no_other(fitted, changed, lacks):
    assert readiness(risk_gates(fitted[0].assign(**changed)))["lacks"].item() == lacks


def test_a_release_no_longer_earns_its_place_once_its_lists_are_no_better(fitted):
    def reviewed(children):
        listed = children.assign(sent_band=sent.reordered(children, POLICY.bands))
        return review.review_lists(listed, risk_gates(children), 30)["status"]

    children = fitted[0]
    assert reviewed(children) == "met"
    assert reviewed(children.assign(p_risk=children["speed"])) == "not_met"
    assert reviewed(children.assign(p_risk=against_one_language)) == "not_met"
    assert reviewed(children.assign(pat=None).astype({"pat": float})) == "no_evidence"


def test_children_of_one_risk_share_a_band_and_a_live_bands_ceiling_and_floor_hold():
    children = pd.DataFrame(
        [
            (LOW, 0.9, 8, 1.0, LOW),
            (LOW, 0.8, 8, 0.7, HIGH),
            (HIGH, 0.6, 8, 0.7, MODERATE),
            (MODERATE, 0.5, 8, 0.7, LOW),
            (MODERATE, 0.5, 8, 0.7, LOW),
            (LOW, 0.5, 8, 0.7, LOW),
            (LOW, 0.1, 12, 0.0, MODERATE),
        ],
        columns=["band", "p_risk", "n_scorable", "reached_accuracy", "expected"],
    ).assign(term="2026-T1", year_level="year1", usual_n_scorable=8)
    assert sent.reordered(children, POLICY.bands).tolist() == children["expected"].tolist()


def test_a_frozen_model_must_be_the_one_that_was_judged_and_cover_the_term(fitted):
    def failed(models, term="2025-T1"):
        in_use = record.models_in_use(risks, models, ["year1"], term)
        checks = rule_checks(
            "released_bands", Result({}, evidence={"models": in_use}), POLICY, judge
        )
        return [
            (check.name.rpartition("model_")[2], check.blocking)
            for check in checks
            if not check.passed
        ]

    children, models = fitted
    risks = risk.predict(children, models).assign(fitted_on="frozen")
    assert failed(models.assign(a2_slope=1.1 * models["a2_slope"])) == []
    assert failed(models.assign(a2_slope=0, m0_slope=-1)) == [("is_the_judged_one", True)]
    assert failed(models, "2025-T3") == [("covers_the_term", False)]


def label_evidence(model="t1c", **options):
    """slow_accurate lasts and tells of the outcome; rapid_risk comes and goes."""
    given = results(speed_effect=1, **options)
    labels = given["profiles"]
    labels["profile"] = labels["profile"].mask(labels["pace"] < -0.8, "slow_accurate")
    passed = pd.DataFrame({"level": ["family"], "family": "f", "statistic": "s", "parameter": "p"})
    return given | {
        f"fit_{model}.persons": given.pop("fit_t1c.persons"),
        f"fit_{model}.diagnostics": given.pop("fit_t1c.diagnostics"),
        f"predictive_checks_{model}": passed.assign(passed=True),
        f"prior_sensitivity_{model}": passed.assign(passed=True),
    }


def lacks(given, policy=POLICY):
    found = build("profile_gates", given, policy)["profile_gates"].assign(year_level="year1")
    return readiness(found).set_index("model")["lacks"]


def test_each_label_needs_its_own_stability_and_only_an_adverse_one_needs_fairness():
    found = lacks(label_evidence(bias=3))
    assert found["slow_accurate"] == ()
    assert set(found["rapid_risk"]) == {"fairness", "stability"}
    assert found["completion_constrained"] == ("stability",)


def test_profiles_share_the_gates_of_the_model_that_gives_their_speeds():
    by_j4 = POLICY.model_copy(
        update={"profiles": parse_policy({"profiles": {"speeds_from": "j4"}}).profiles}
    )
    given = label_evidence("j4") | {"fit_t1c.diagnostics": diagnostics("fail")}
    assert lacks(given, by_j4)["slow_accurate"] == ()
    assert "diagnostics" in lacks(given)["slow_accurate"]


def test_profiles_take_j4s_speeds_if_asked_and_never_by_cuts_made_for_t1cs():
    given = frames([*classmates(), Child("ada", "rrrrr", speed=2)])
    given["fit_j4.persons"] = given["fit_t1c.persons"].eval("mean = -speed")
    by_j4 = parse_policy({"profiles": {"speeds_from": "j4"}})
    made = [build("audit_cohorts", given, policy) for policy in (Policy(), by_j4)]

    slow = [each["audit_cohorts"].set_index("student_id")["slow"]["ada"] for each in made]
    assert slow == [False, True]
    with pytest.raises(PolicyError, match="the frozen cuts are for t1c"):
        build("audit_cohorts", given, by_j4, frozen=made[0])


def test_a_child_with_two_labels_has_the_families_and_words_of_each():
    rows = [
        ("arithmetic", "slow_accurate"),
        ("b", "rapid_risk"),
        ("missing_number", "slow_accurate"),
    ]
    profiles = pd.DataFrame(rows, columns=["family", "profile"]).assign(student_id="a", term="t")
    (row,) = sent.released_labels(profiles).itertuples()

    assert row.profile == "rapid_risk; slow_accurate"
    assert row.profile_families == "b; arithmetic, missing number"
    assert len(row.misuse_warning.splitlines()) == 2
    assert sent.released_labels(profiles.head(0)).empty


def test_evidence_gates_says_what_is_lacking_or_gives_lines_that_a_new_policy_takes(fitted):
    given = label_evidence()
    given["profile_gates"] = build("profile_gates", given, POLICY)["profile_gates"].assign(
        year_level="year1"
    )
    given["risk_gates"] = risk_gates(fitted[0])
    made = build("evidence_gates", given, POLICY)["evidence_gates"]
    found = made[made["gate"] == "release"].set_index("model")

    assert "It lacks stability: " in found["evidence"]["rapid_risk"]
    assert list(found["policy_lines"].dropna().index) == list(found.query("status == 'met'").index)
    pasted = parse_policy(
        tomllib.loads(render_policy(Policy()) + found["policy_lines"]["slow_accurate"])
    )
    assert (pasted.release.profiles.labels, pasted.release.screener_risk) == (
        ["slow_accurate"],
        None,
    )
    assert (pasted.release.profiles.from_term, *pasted.calibration.frozen) == ("2026-T1", "2026")
    assert "profiles" in pasted.evidence.sign_off


@pytest.mark.parametrize("frozen", [{}, {"2025": "spring"}, {"2026": "spring"}])
def test_the_lines_for_several_year_levels_are_one_entry_that_any_policy_takes(frozen):
    policy = parse_policy({"calibration": {"frozen": frozen}})
    ready = pd.DataFrame(
        {"year_level": ["foundation", "year1"], "model": "screener_risk", "status": "met"}
    )
    text = render_policy(policy) + policy_lines(ready, Held.partition, policy)
    assert parse_policy(tomllib.loads(text)).release.screener_risk.year_levels == [
        "foundation",
        "year1",
    ]


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ({"year_levels": ["Year 1"]}, 'release.profiles.year_levels names "Year 1"'),
        ({"labels": ["inconclusive"]}, "release.profiles.labels"),
        ({"approved_by": " "}, "release.profiles.approved_by"),
    ],
)
def test_a_release_that_could_not_mean_what_it_says_is_refused(wrong, named):
    entry = {"from_term": "2026-T1", "approved_by": "Board", "date": "2026-01-20"}
    with pytest.raises(PolicyError, match=named):
        parse_policy({"release": {"profiles": entry | {"labels": ["rapid_risk"]} | wrong}})
