"""How often the gates are wrong, and what they say after real fits."""

import pandas as pd
import pytest

from rt_platform.evidence import children, fairness, validity
from rt_platform.policy.profiles import Evidence
from rt_platform.simulation.workspace import simulate_workspace
from support.evidence import results
from support.profiles import build
from support.workspaces import Site

pytestmark = pytest.mark.long
RULES = Evidence()
YEAR = {"students": 600, "year_levels": ["foundation"], "terms": ["2025-T4"]}


def verdicts(given):
    scores = children.achievement(given["score_m0"], given["fit_a2.persons"])
    groups = children.memberships(given["responses.students"], [], ["language"])
    cases = validity.cases(scores, groups["school_id"], given["outcome_pack_b"], RULES)
    speeds = validity.speed_predictors(children.traits(given["fit_t1c.persons"]))
    gains = validity.external_validity(cases, {"t1c": speeds}, RULES).query("model == 't1c'")
    ratios = fairness.fairness(given["profiles"], scores["a2"], groups[["language"]], RULES)
    return {
        "validity": validity.validity_verdict(gains, RULES).status,
        "fairness": fairness.fairness_verdict(ratios, ["language"], RULES).status,
    }


def test_with_no_effect_and_no_bias_the_gates_err_at_most_one_time_in_twenty():
    found = pd.DataFrame([verdicts(results(seed=seed)) for seed in range(40)])
    assert (found["validity"] == "not_met").sum() >= 38
    assert (found["fairness"] == "met").sum() >= 38


def validity_against_true_outcomes(site, speed_effect):
    """T1c's gate, given a pack that knows the truth: a fitted one is too noisy at this size."""
    simulate_workspace(site.root, **YEAR, speed_effect=speed_effect)
    truth = pd.read_csv(site.root / "truth/outcomes.csv")
    pack = truth.assign(p_below_p25=truth["below_p25"], inconclusive=False, follow_up=False)
    fitted = ["fit_t1c.persons", "fit_a2.persons", "score_m0", "responses.students"]
    # Built from these alone: a run of the asset would fit every other model first.
    given = {name: site.export(name) for name in fitted} | {"outcome_pack_b": pack}
    gates = build("evidence_gates", given)["evidence_gates"].set_index(["model", "gate"])
    return gates.loc[("t1c", "external_validity"), "status"]


def test_after_real_fits_external_validity_follows_the_simulated_effect_of_speed(tmp_path):
    site = Site.simulated(tmp_path, **YEAR)
    site.run("fit_t1c", "fit_a2", "score_m0")
    assert validity_against_true_outcomes(site, speed_effect=0) == "not_met"
    assert validity_against_true_outcomes(site, speed_effect=0.6) == "met"
