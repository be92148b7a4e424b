"""How often the gates are wrong, and what they say after real fits."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rt_platform.analysis.evidence import children, fairness, validity
from rt_platform.base.policy.profiles import Evidence
from rt_platform.simulation.outcomes import simulate_outcomes
from support.evidence import results
from support.profiles import build
from support.workspaces import Site

pytestmark = pytest.mark.long
RULES = Evidence()
YEAR = {"students": 2000, "year_levels": ["foundation"], "terms": ["2025-T4"]}


def lined_up(given):
    scores = children.achievement(given["live_bands"], given["fit_a2.persons"])
    return scores, children.memberships(given["responses.students"], [], ["language"])


def validity_status(given):
    scores, groups = lined_up(given)
    cases = validity.cases(scores, groups["school_id"], given["outcome_pack_b"])
    speeds = validity.trait_predictors(children.traits(given["fit_t1c.persons"]))
    gains = validity.external_validity(cases, {"t1c": speeds}, RULES)
    return validity.validity_verdict(gains, "t1c", RULES).status


def fairness_status(given):
    scores, groups = lined_up(given)
    ratios = fairness.fairness(given["profiles"], scores["a2"], groups[["language"]], RULES)
    return fairness.fairness_verdict(ratios, ["language"], RULES, "rate").status


def test_with_no_effect_and_no_bias_the_gates_err_at_most_one_time_in_twenty():
    samples = [results(seed=seed) for seed in range(40)]
    assert [validity_status(given) for given in samples].count("met") <= 2
    assert [fairness_status(given) for given in samples].count("not_met") <= 2


@pytest.mark.parametrize("students", [100, 300, 1000, 3000])
def test_a_true_ratio_of_1_8_is_met_at_most_once_in_thirty_samples(students):
    found = [fairness_status(results(students, seed, bias=1.8)) for seed in range(30)]
    print(students, pd.Series(found).value_counts().to_dict())
    assert found.count("met") <= 1


def validity_of_t1c(site):
    site.run("fit_t1c", "fit_a2", "live_bands", "outcome_pack_b")
    # Built from these alone: a run of the asset would fit every other model first.
    read = [
        "fit_t1c.persons",
        "fit_a2.persons",
        "live_bands",
        "responses.students",
        "outcome_pack_b",
    ]
    gates = build("evidence_gates", {name: site.export(name) for name in read})["evidence_gates"]
    gate = gates.set_index(["model", "gate"]).loc["t1c", "external_validity"]
    print(gate["evidence"])
    return gate["status"]


def deliver_outcomes_that_follow_a2_alone(site):
    """Outcomes that follow the true θ would not do: speed tells of the θ that A2 misses."""
    a2 = site.export("fit_a2.persons").set_index("student_id")["mean"]
    students = pd.read_csv(site.root / "truth/students.csv").join(a2, "student_id", "inner")
    students["theta"] = stats.zscore(students["mean"])
    made = simulate_outcomes(students, np.random.default_rng(1))
    site.change_policy("redelivery.max_lost_share", 1)  # other children now have the outcomes
    for kind in ("pat", "ratings", "roster"):
        site.deliver(f"{kind}/2025/{kind}.csv", getattr(made, kind))


def test_after_real_fits_external_validity_is_met_only_if_speed_adds_to_a2(tmp_path):
    site = Site.simulated(tmp_path, **YEAR, speed_effect=0.6)
    assert validity_of_t1c(site) == "met"
    deliver_outcomes_that_follow_a2_alone(site)
    assert validity_of_t1c(site) == "not_met"
