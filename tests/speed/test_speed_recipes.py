"""The fits as a user meets them, through `rt-platform run`."""

import pytest

from rt_platform.models import MODELS
from rt_platform.simulation.speed import Design, simulate
from support.public import assert_passed_on_every_clean_row
from support.workspaces import Site

PARTITION = "2025.year1"
POLICY = {
    "probes": {
        family.upper(): {"family": family, "timing": "timed"}
        for family in ("arithmetic", "missing_number")
    }
}


def site_with(root, design):
    site = Site.empty(root, POLICY)
    rows = simulate(4, design).rows.assign(year_level="year1", rt=lambda rows: rows["rt_sec"])
    site.deliver("responses/2025-T3/a.csv", rows.drop(columns=["rt_sec", "term", "family"]))
    return site


def test_a_failed_fit_is_not_published_shows_why_and_blocks_only_its_dependants(tmp_path):
    site = site_with(tmp_path / "site", Design(persons=60, items=4))
    site.change_policy("sampler", {"draws": 10, "max_attempts": 1})
    output = site.run("fit_j3", "rapid_flags", expect=1).output
    assert "failed its diagnostics" in output

    status = {asset: row["status"] for (asset, at), row in site.status().items() if at == PARTITION}
    assert (status["fit_t1c"], status["fit_j3"]) == ("blocked", "blocked")
    assert status["rapid_flags"] == "current"
    assert site.command("export", "fit_t1c.persons").exit_code == 1
    diagnostics = site.export("fit_t1c.diagnostics")
    assert diagnostics["status"].tolist() == ["fail"]
    assert "effective sample size" in diagnostics["reason"].item()


def test_a_warning_is_published_and_travels_with_every_estimate(tmp_path):
    site = site_with(tmp_path / "site", Design(persons=60, items=4))
    site.change_policy("sampler", {"max_attempts": 1})
    site.change_policy("diagnostics.pass_ess", 1e6)
    site.run("fit_j2b")
    persons = site.export("fit_j2b.persons")
    assert len(persons) == 60 * 3
    assert set(persons["fit_status"]) == {"warn"}
    assert set(persons["use"]) == {"shadow_only_not_for_live_bands"}


def test_one_child_is_skipped_with_the_reason(tmp_path):
    site = site_with(tmp_path / "site", Design(persons=1, items=4))
    site.run("fit_t1b")
    row = site.status()["fit_t1b", PARTITION]
    assert row["status"] == "skipped"
    assert "two children" in row["reason"]


@pytest.fixture(scope="module")
def public(shared_data, tmp_path_factory):
    """A model's scalar table on a public data set, once `run` has fitted it to `pass`."""
    copies = tmp_path_factory.mktemp("public")

    def fitted(name, model):
        root, asset = copies / name, MODELS[model].asset
        site = Site(root) if root.exists() else Site.copy_of(shared_data / name, root)
        site.run(asset)
        assert_passed_on_every_clean_row(site, asset, name)
        return site.export(asset).set_index("parameter")

    return fitted


@pytest.mark.shared
@pytest.mark.parametrize("model", MODELS)
def test_every_model_fits_pisa(public, model):
    assert "beta0" in public("pisa", model).index


@pytest.mark.shared
@pytest.mark.parametrize("name", ["guessing", "matrices", "speeded", "vocabulary"])
def test_t1b_fits_the_other_public_data(public, name):
    assert "sd_person[pooled]" in public(name, "t1b").index


@pytest.mark.shared
def test_pisa_agrees_with_lnirt(public):
    speed_sd = public("pisa", "t1b").loc["sd_person[pooled]", "mean"]
    assert speed_sd == pytest.approx(0.307, abs=0.04)
    assert -0.532 < public("pisa", "j0").loc["cor[theta,pooled]", "mean"] < -0.335


@pytest.mark.shared
def test_flagged_rows_are_clearly_less_accurate_where_adults_guess(public):
    assert public("guessing", "j2b").loc["gamma_rapid", "q975"] < -0.3


@pytest.mark.shared
def test_flagged_rows_are_not_guesses_where_children_know_the_word(public):
    guessing = public("guessing", "j2b").loc["gamma_rapid"]
    assert public("vocabulary", "j2b").loc["gamma_rapid", "q025"] > guessing["q975"]
