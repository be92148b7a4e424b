"""The fits as a user meets them: a workspace, `status` and `export`."""

import pandas as pd
import pytest

from rt_platform.expectations.validation import validate
from rt_platform.models import MODELS
from rt_platform.sampling.tables import DRAWS_FILE
from rt_platform.scoring.calibration import Calibration
from rt_platform.simulation.speed import Design, Population, simulate
from support.direct import Direct, catalogue_of
from support.public import assert_passed_on_every_clean_row
from support.workspaces import Site

PARTITION = "2025.year1"
POLICY = {
    "probes": {
        family.upper(): {"family": family, "timing": "timed"}
        for family in ("arithmetic", "missing_number")
    }
}


def deliver(site, rows, name="a"):
    rows = rows.assign(year_level="year1", rt=rows["rt_sec"], probe=rows["family"].str.upper())
    for term, own in rows.groupby("term"):
        site.deliver(f"responses/{term}/{name}.csv", own.drop(columns=["rt_sec", "term", "family"]))


def site_with(root, design):
    site = Site.empty(root, POLICY)
    deliver(site, simulate(4, design).rows)
    return site


def direct(root, *assets):
    site = Direct.empty(root, POLICY)
    site.catalogue = catalogue_of(*assets)
    return site


def version(site, asset):
    return site.workspace.store.last_published(asset, PARTITION)


def warnings_of(site, asset):
    return {c.name: c.messages for c in version(site, asset).receipt.checks if not c.passed}


def test_with_one_family_one_fit_serves_two_models(tmp_path):
    site = direct(tmp_path, "fit_j0", "fit_j1")
    design = Design(persons=80, items=6, forms=(("2025-T3", ()), ("2025-T4", ())))
    deliver(site, simulate(4, design).rows.query("family == 'arithmetic'"))
    assert not site.settle()

    assert sum(site.table(f"fit_{m}.diagnostics")["cpu_sec"].item() > 0 for m in ("j0", "j1")) == 1
    for table, label in [("fit_{}", "parameter"), ("fit_{}.persons", "trait")]:
        j0, j1 = (site.table(table.format(model)) for model in ("j0", "j1"))
        j0[label] = j0[label].str.replace("pooled", "arithmetic")
        assert len(j0.merge(j1[[label, "mean"]])) == len(j0) == len(j1)
    j0, j1 = (Calibration.read(version(site, f"fit_{m}").file(DRAWS_FILE)) for m in ("j0", "j1"))
    assert (j0.model.name, j0.speeds, j1.model.name, j1.speeds) == (
        *("j0", ("pooled",), "j1", ("arithmetic",)),
    )
    assert (j0.term_mean == j1.term_mean).all()


def test_under_a_frozen_calibration_a_later_term_grows_and_its_late_school_moves_nobody(tmp_path):
    terms = (("2025-T1", ()), ("2025-T3", ()))
    population = Population(term_means=((0, 0, 0), (0, 0.5, 0.5)))
    rows = simulate(4, Design(persons=200, items=5, forms=terms), population).rows
    later, late = rows["term"] == "2025-T3", rows["school_id"] == "SCH3"
    new_items = later & (rows["family"] == "missing_number")
    rows["item_id"] = rows["item_id"].mask(new_items, "new_" + rows["item_id"])
    site = direct(tmp_path, "fit_t1c", "item_p05_thresholds")
    deliver(site, rows[~later])
    site.settle()
    site.freeze()
    deliver(site, rows[later & ~late])
    site.settle()
    before = site.table("fit_t1c.persons")
    deliver(site, rows[later & late], "late")
    assert not site.settle(validate)

    after = site.table("fit_t1c.persons")
    assert len(after.merge(before)) == len(before) == len(after) - 25
    summary = site.table("fit_t1c").set_index("parameter")
    grown = summary.loc["term_mean[2025-T3,arithmetic]"]
    assert grown["q025"] < 0.5 < grown["q975"] < 0.7
    assert pd.isna(grown["r_hat"])
    for asset in ("fit_t1c", "item_p05_thresholds"):
        ((message, _remedy),) = warnings_of(site, asset).values()
        assert "MISSING_NUMBER" in message

    site.change_policy("calibration.frozen", {})
    assert not site.settle(validate)
    assert list(warnings_of(site, "fit_t1c")) == ["terms_share_items"]


def test_a_failed_fit_is_not_published_shows_why_and_blocks_only_its_dependants(tmp_path):
    site = site_with(tmp_path / "site", Design(persons=60, items=4))
    site.change_policy("sampler", {"draws": 10, "max_attempts": 1})
    output = site.build("fit_j3", "rapid_flags", expect=1)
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
    site.build("fit_j2b")
    persons = site.export("fit_j2b.persons")
    assert len(persons) == 60 * 3
    assert set(persons["fit_status"]) == {"warn"}
    assert set(persons["use"]) == {"shadow_only_not_for_live_bands"}


def test_one_child_is_skipped_with_the_reason(tmp_path):
    site = site_with(tmp_path / "site", Design(persons=1, items=4))
    site.build("fit_t1b")
    row = site.status()["fit_t1b", PARTITION]
    assert row["status"] == "skipped"
    assert "two children" in row["reason"]


@pytest.fixture(scope="module")
def public(shared_data, tmp_path_factory):
    """A model's scalar table on a public data set, once it has been fitted to `pass`."""
    copies = tmp_path_factory.mktemp("public")

    def fitted(name, model):
        root, asset = copies / name, MODELS[model].asset
        site = Site(root) if root.exists() else Site.copy_of(shared_data / name, root)
        site.build(asset)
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
