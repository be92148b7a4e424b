"""A plain run succeeds on other people's tests, each with its own layout."""

import pytest

from rt_platform.models import MODELS
from support import public
from support.workspaces import Site

pytestmark = [pytest.mark.shared, pytest.mark.long]


def after_a_plain_run(source, root, report):
    site = Site.copy_of(source, root)
    site.run()
    status = site.status()
    assert {row["status"] for row in status.values()} == {"current", "skipped"}
    assert status[report, "2025"]["status"] == "current"
    return site


@pytest.mark.parametrize("name", public.CLEAN_ROWS)
def test_a_plain_run_on_responses_brings_every_model_to_pass(shared_data, tmp_path, name):
    site = after_a_plain_run(shared_data / name, tmp_path / name, "report_response_times")
    for model in MODELS.values():
        public.assert_passed_on_every_clean_row(site, model.asset, name)
    public.assert_a2_passed_and_follows_accuracy(site)


def test_a_plain_run_on_outcomes_alone_builds_the_packs(shared_data, tmp_path):
    after_a_plain_run(shared_data / "kindergarten", tmp_path / "site", "report_outcome_packs")


@pytest.mark.parametrize(("name", "n_low"), [("abacus", 37), ("verification", 54)])
def test_a_plain_run_judges_a_real_screener(shared_data, tmp_path, name, n_low):
    site = after_a_plain_run(shared_data / name, tmp_path / name, "report_screener")
    judged = site.export("band_accuracy").query("criterion == 'anchor_truth' and rule == 'at_risk'")
    assert judged.groupby("term")["n_low"].sum().max() == n_low
    assert (judged["auc"] > 0.6).all()
