import pandas as pd
import pytest

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.base.policy.model import Policy
from rt_platform.expectations.validation import validate
from rt_platform.models import MODELS
from rt_platform.simulation.speed import Design, Population, simulate
from support.contract import Given
from support.direct import Direct, catalogue_of
from support.workspaces import Site

PROBES = {
    family.upper(): {"family": family, "timing": "timed", "items": 30, "cap_sec": 60}
    for family in Population().families
}


def site_with(root, design, population=None, **policy):
    site = Site.empty(root, {"probes": PROBES, **policy})
    rows = simulate(7, design, population).rows.assign(year_level="foundation")
    columns = ["student_id", "school_id", "year_level", "probe", "item_id", "score", "rt_sec"]
    site.deliver("responses/2025-T3/a.csv", rows[columns].rename(columns={"rt_sec": "rt"}))
    return site


def warnings_of(site, asset):
    receipt = site.workspace.store.last_published(asset, "2025.foundation").receipt
    return {check.name: check.messages for check in receipt.checks if not check.passed}


def test_each_model_has_its_checks_and_only_the_refits_wait_for_a_request():
    default = set(CATALOGUE.default_assets())
    for kind in ("predictive_checks", "prior_sensitivity"):
        assert {f"{kind}_{model}" for model in MODELS} <= default
    assert {"rounding_sensitivity", "temporal_generalisation"}.isdisjoint(default)


def test_a_fit_to_data_from_the_model_passes_its_predictive_check(tmp_path):
    site = site_with(tmp_path, Design(persons=300, cap_sec=60))
    site.build("predictive_checks_j1")
    assert warnings_of(site, "predictive_checks_j1") == {}
    assert set(site.export("predictive_checks_j1")["level"]) == {"family", "probe", "item"}


def test_heavy_tails_fail_the_predictive_check_and_block_nothing(tmp_path):
    design = Design(persons=300, cap_sec=60, tail_df=3)
    site = site_with(tmp_path, design, Population(sigma_rt=(0.3, 0.3)))
    site.build("predictive_checks_t1c")
    failed = site.export("predictive_checks_t1c").query("level == 'family' and not passed")
    assert set(failed["family"]) == set(Population().families)
    assert (
        "in the data against"
        in warnings_of(site, "predictive_checks_t1c")["replicates_resemble_data"][0]
    )


@pytest.mark.long
def test_with_no_row_flagged_the_prior_dominates_gamma_rapid(tmp_path):
    site = site_with(tmp_path, Design(persons=100), rapid={"legacy_cut_sec": 0.1})
    site.build("prior_sensitivity_j2a")
    diagnosis = site.export("prior_sensitivity_j2a").set_index("parameter")["diagnosis"]
    assert diagnosis[["gamma_rapid", "beta0"]].tolist() == ["dominant_prior", "none"]
    assert "data_outweigh_priors" in warnings_of(site, "prior_sensitivity_j2a")


@pytest.mark.long
def test_past_the_size_limit_the_checks_use_the_calibration_s_sample(tmp_path):
    site = site_with(tmp_path, Design(persons=120), calibration={"max_persons": 60})
    site.build("predictive_checks_t1b")
    patterns = site.export("predictive_checks_t1b").query("statistic == 'rapid_pattern'")
    assert patterns["n"].tolist() == [60, 60]


def test_an_unlinked_design_raises_a_warning():
    rows = pd.DataFrame({"student_id": ["a", "b"], "probe": ["x", "y"], "item_id": "q1"})
    recipe = CATALOGUE.recipes["fit_t1_fe"]
    given = Given(tables={"clean_rt_rows": rows.assign(term="2025-T3", rt_sec=3.0)})
    failed = [
        check for check in validate(recipe, recipe.build(given), Policy()) if not check.passed
    ]
    assert [(check.name, check.blocking) for check in failed] == [("design_is_connected", False)]


@pytest.mark.long
def test_failed_fits_are_named_and_do_not_block_the_comparisons(tmp_path):
    site = site_with(tmp_path, Design(persons=40), sampler={"draws": 10, "max_attempts": 1})
    site.run("speed_comparisons", "model_comparison", expect=1)
    assert site.status()["model_comparison", "2025.foundation"]["status"] == "skipped"
    assert site.status()["speed_comparisons", "2025.foundation"]["status"] == "current"
    absent = site.export("speed_comparisons.absent").set_index("model")["status"]
    assert absent.to_dict() == dict.fromkeys(MODELS, "blocked")
    assert site.export("speed_comparisons").empty


@pytest.mark.long
def test_floor_shrinks_speeds_and_ceiling_stretches_them(tmp_path):
    site = site_with(tmp_path, Design(persons=100))
    site.run("rounding_sensitivity")
    table = site.export("rounding_sensitivity").pivot(index="family", columns="convention")
    assert (table["max_abs_shift", "nearest"] == 0).all()
    # Half a second added to every time narrows the spread of its logarithm.
    spread = table["speed_sd"]
    assert ((spread["floor"] < spread["nearest"]) & (spread["nearest"] < spread["ceiling"])).all()
    profiles = site.export("rounding_sensitivity.labels").query("kind == 'profile'")
    assert (profiles.groupby(["convention", "family"])["n"].sum() == 100).all()


def test_a_rounding_refit_that_fails_its_diagnostics_is_not_published(tmp_path):
    site = site_with(tmp_path, Design(persons=40), sampler={"draws": 10, "max_attempts": 1})
    site.build("rounding_sensitivity", expect=1)
    assert site.status()["rounding_sensitivity", "2025.foundation"]["status"] == "blocked"
    assert site.export("rounding_sensitivity.diagnostics")["status"].tolist() == ["fail"]


def three_terms(root, *assets, **policy):
    """Missing number has other items in the first term."""
    forms = (("2025-T1", (0, 1)), ("2025-T3", (0, 0)), ("2025-T4", (0, 0)))
    population = Population(term_means=((0, -0.3, 0), (0, 0.1, 0), (0, 0.2, 0)))
    rows = simulate(7, Design(persons=240, items=6, forms=forms), population).rows
    site = Direct.empty(
        root, {"probes": PROBES | {"MISSING_NUMBER2": PROBES["MISSING_NUMBER"]}, **policy}
    )
    site.catalogue = catalogue_of(*assets)
    for term, own in rows.assign(year_level="foundation", rt=rows["rt_sec"]).groupby("term"):
        columns = ["student_id", "school_id", "year_level", "probe", "item_id", "score", "rt"]
        site.deliver(f"responses/{term}/a.csv", own[columns])
    return site


def test_a_term_left_out_keeps_its_speeds_where_other_terms_had_its_items(tmp_path):
    site = three_terms(tmp_path, "temporal_generalisation")
    assert not site.settle(validate)
    table = site.table("temporal_generalisation").set_index(["term", "family"])
    unshared = ("2025-T1", "missing_number")
    assert table.loc[unshared, ["n", "n_scored"]].tolist() == [80, 0]
    shared = table.drop(index=unshared)
    assert shared["n_scored"].tolist() == [80] * 5
    assert shared["correlation"].min() > 0.99
    assert shared["mean_shift"].abs().max() < 0.02
    assert shared[["flag_changed", "profile_changed"]].max(axis=None) < 0.1


@pytest.mark.long
def test_every_published_model_is_compared_and_one_is_preferred(tmp_path):
    site = three_terms(tmp_path, "model_comparison")
    assert not site.settle(validate)
    table = site.table("model_comparison").set_index("model")
    assert set(table.index) == set(MODELS)
    assert (table["preferred"].sum(), table.loc["t1b", "gain"], table["behind"].min()) == (1, 0, 0)
