"""A workspace left to the real daemon."""

import json
import shutil

import pandas as pd
import pytest

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.wiring.due import due_runs
from rt_platform.engine.graph.resolver import Resolver
from support import webhook
from support.daemon import eventually, running_ui
from support.terms import ID_MARK, export, files_that_mention, with_cell, year1_export
from support.workspaces import Site

TERMS = ["2025-T1", "2025-T3", "2025-T4"]
# With no timed probe the speed fits are skipped, and each stage takes seconds.
UNTIMED = {"MQ1-10": {"family": "match_quantity", "timing": "untimed"}}


def settled(site, ui):
    states = Resolver(site.workspace, CATALOGUE).states(CATALOGUE.default_assets())
    return not due_runs(ui.instance, states) and ui.is_idle()


@pytest.mark.long
def test_the_daemon_follows_a_year_of_deliveries(tmp_path):
    def then(change):
        """The partitions in which a change led to a new version, once the daemon is done."""
        before = site.versions()
        change()
        eventually(lambda: settled(site, ui), pause_sec=3)
        for (asset, partition), row in site.status().items():
            if row["status"] == "current":
                assert ui.data_version(asset, partition) == row["version"], (asset, partition)
        new = site.versions() - before
        return {asset: {p for a, p, _ in new if a == asset} for asset, _, _ in new}

    def deliver(term, rows):
        return lambda: site.deliver(f"responses/{term}/north.csv", rows)

    with webhook.listening() as (url, notices):
        calendar = {"settle_sec": 1, "webhook": url, "due": {"2025-T4": "2025-12-01"}}
        site = Site.empty(tmp_path / "site", {"probes": UNTIMED, "calendar": calendar})
        with running_ui(site) as ui:
            site.deliver("responses/2025-T1/south.csv", year1_export())
            built = then(deliver("2025-T1", export(seed=1)))
            assert built["fit_a2"] == {"2025.foundation", "2025.year1"}
            assert not eventually(lambda: ui.check("deliveries", "no_term_overdue")).passed

            for term in TERMS[1:]:
                built = then(deliver(term, export(seed=int(term[-1]))))
                assert built["responses"] == built["live_bands"] == {term}
                assert built["fit_a2"] == {"2025.foundation"}
            assert ui.instance.get_dynamic_partitions("term") == TERMS
            eventually(lambda: ui.check("deliveries", "no_term_overdue").passed)

            built = then(deliver("2025-T3", with_cell(export(seed=3), 0, "probe", f"{ID_MARK}1")))
            assert built["responses"] == {"2025-T3"}
            assert not built.keys() & {"score_m0", "live_bands", "clean_rt_rows", "fit_a2"}
            assert not ui.check("responses", "probe_known", "2025-T3").passed
            assert json.loads(eventually(lambda: notices)[0])["failed_assets"] == ["responses"]

            built = then(deliver("2025-T3", export(seed=30)))
            assert built["responses"] == built["live_bands"] == {"2025-T3"}
            assert built["fit_a2"] == {"2025.foundation"}
            assert ui.check("responses", "probe_known", "2025-T3").passed

            assert then(deliver("2025-T3", export(seed=3))) == {}

            built = then(lambda: shutil.rmtree(site.root / "inbox/responses/2025-T1"))
            assert "responses" not in built
            assert built["fit_a2"] == {"2025.foundation"}
            assert ui.instance.get_dynamic_partitions("term") == TERMS[1:]
            assert ui.instance.get_dynamic_partitions("cohort_and_year_level") == [
                "2025.foundation"
            ]

    assert ID_MARK not in "".join(notices) + (tmp_path / "ui.log").read_text()
    assert files_that_mention(site.root / "store/dagster", ID_MARK) == []


@pytest.mark.long
def test_no_backfill_gets_past_a_gate(finished_site, tmp_path):
    site = Site.copy_of(finished_site.root, tmp_path / "site")
    site.change_policy("calendar.settle_sec", 1e9)  # the sensor waits, so only the backfills run
    site.deliver("responses/2025-T3/bad.csv", with_cell(export(), 0, "score", 9))
    (records,) = site.root.glob("inbox/pat/2025/*")
    pat = pd.read_csv(records, dtype=str)
    pat.assign(percentile=pat["percentile"].sample(frac=1, random_state=1).values).to_csv(
        records, index=False
    )
    site.run("responses", "anchor_truth", expect=1)
    assert site.status()["anchor_truth", "2025"]["status"] == "blocked"
    before = site.versions()

    with running_ui(site) as ui:
        for asset, partition in [("fit_t1b", "2025.year1"), ("anchor_benchmark", "2025")]:
            assert ui.backfill(asset, partition) == "COMPLETED_FAILED"
            assert not ui.check(asset, "usable_input", partition).passed
            assert site.command("export", asset).exit_code == 1

    assert site.versions() == before
