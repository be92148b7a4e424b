"""A workspace left to the real daemon."""

import json
import shutil
import time

import dagster as dg
import pandas as pd
import psutil
import pytest

from rt_platform.assets.hosting.runs import unfinished_runs
from rt_platform.assets.wiring.automation import NOTHING_DUE
from rt_platform.assets.wiring.partitions import TERMS
from support import webhook
from support.daemon import eventually, is_alive, running_ui
from support.sensing import disagreements
from support.terms import ID_MARK, export, files_that_mention, with_cell
from support.workspaces import Site

# With no timed probe the speed fits are skipped, and each stage takes seconds.
UNTIMED = {"MQ1-10": {"family": "match_quantity", "timing": "untimed"}}
OWN = "import dagster as dg\n\n@dg.asset\ndef banded(live_bands):\n    return len(live_bands)\n"


def started_run(ui):
    runs = unfinished_runs(ui.instance, ui.workspace)
    return next((run for run in runs if run.status is dg.DagsterRunStatus.STARTED), None)


@pytest.mark.long
def test_the_daemon_agrees_with_status_through_a_year_of_mishaps(tmp_path):
    def then(change):
        """The partitions in which a change led to a new version, once the daemon is done."""
        before = site.versions()
        change()
        since = time.time()
        eventually(lambda: ui.last_skip(since) == NOTHING_DUE and ui.is_idle(), 1800, pause_sec=4)
        assert disagreements(site, ui.instance) == {}
        current = {place for place, row in site.status().items() if row["status"] == "current"}
        assert ui.unsynced() & current == set()
        new = site.versions() - before
        return {asset: {p for a, p, _ in new if a == asset} for asset, _, _ in new}

    def deliver(rows, term="2025-T3"):
        return lambda: site.deliver(f"responses/{term}/north.csv", rows)

    def cancel():
        deliver(export(seed=30))()
        ui.cancel(eventually(lambda: started_run(ui)).run_id)

    (tmp_path / "own.py").write_text(OWN)
    with webhook.listening() as (url, notices):
        calendar = {"settle_sec": 1, "webhook": url}
        site = Site.empty(tmp_path / "site", {"probes": UNTIMED, "calendar": calendar})
        for term in ("2025-T1", "2025-T3"):
            deliver(export(seed=int(term[-1])), term)()
        site.run()
        with running_ui(site, arguments=["--definitions", tmp_path / "own.py"]) as ui:
            assert {"path": ["banded"]} in [
                node["assetKey"] for node in ui.ask("{ assetNodes { assetKey { path } } }")
            ]
            assert then(lambda: None) == {}

            built = then(deliver(with_cell(export(seed=3), 0, "probe", f"{ID_MARK}1")))
            assert built["responses"] == {"2025-T3"}
            assert not built.keys() & {"score_m0", "live_bands", "clean_rt_rows", "fit_a2"}
            assert not ui.check("responses", "probe_known", "2025-T3").passed
            assert not ui.check("deliveries", "nothing_blocked").passed
            assert json.loads(eventually(lambda: notices)[0])["failed_assets"] == ["responses"]

            assert "live_bands" not in then(cancel)
            assert site.status()["live_bands", "2025-T3"]["status"] == "stale"

            built = then(deliver(export(seed=31)))
            assert built["responses"] == built["live_bands"] == {"2025-T3"}
            assert built["fit_a2"] == {"2025.foundation"}
            assert ui.check("responses", "probe_known", "2025-T3").passed

            built = then(lambda: shutil.rmtree(site.root / "inbox/responses/2025-T1"))
            assert built["responses"] == {"2025-T3"}  # which was judged beside the term before
            assert built["fit_a2"] == {"2025.foundation"}
            assert ui.instance.get_dynamic_partitions(TERMS.name) == ["2025-T3"]
            assert len(notices) == 1

            deliver(export(seed=32))()
            orphan = eventually(lambda: started_run(ui))
            services = psutil.Process(ui.process.pid).children(recursive=True)
            ui.process.kill()
            eventually(lambda: not any(map(is_alive, services)), patience_sec=20)
            site.run("responses")
            assert ui.instance.get_run_by_id(orphan.run_id).is_failure

    assert ID_MARK not in "".join(notices) + (tmp_path / "ui.log").read_text()
    assert files_that_mention(site.root / "store/dagster", ID_MARK) == []


@pytest.mark.long
def test_no_backfill_gets_past_a_gate(demo_site, tmp_path):
    site = Site.copy_of(demo_site.root, tmp_path / "site")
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
