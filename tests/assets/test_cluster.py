"""Real Celery workers, Redis and Postgres give what the embedded run gives."""

import os
import signal
import subprocess

import psutil
import pytest

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting.instance import open_instance
from rt_platform.assets.hosting.local_cluster import local_cluster
from support.daemon import COMMAND, eventually, samplers_of
from support.terms import one_of_everything
from support.workspaces import Site


def stored_tables(site):
    """Every table's digests, but for the diagnostics, which hold a CPU time."""
    store = site.workspace.store
    return {
        (table, partition): slices
        for (asset, partition), row in site.status().items()
        if row["status"] == "current" and CATALOGUE.recipes[asset].scope != "report"
        for table, slices in store.version(asset, partition, row["version"]).receipt.tables.items()
        if not table.endswith(".diagnostics")
    }


@pytest.mark.long
def test_workers_give_the_embedded_tables_though_one_is_killed_in_mid_fit(tmp_path):
    embedded, site = (one_of_everything(tmp_path / name) for name in ("one", "many"))
    embedded.run()

    with local_cluster(site.workspace, workers=2) as workers:
        servers = psutil.Process().children(recursive=True)
        run = subprocess.Popen(
            [*COMMAND, "run", "-w", site.root], stderr=subprocess.PIPE, text=True
        )
        sampler = eventually(lambda: samplers_of(site), pause_sec=0.2)[0]
        (victim,) = {w.pid for w in workers} & {parent.pid for parent in sampler.parents()}
        os.killpg(victim, signal.SIGKILL)
        output = run.communicate(timeout=1500)[1]
        assert run.returncode == 0, output
        with open_instance(site.workspace) as instance:
            assert type(instance.run_storage).__name__ == "PostgresRunStorage"
            assert all(run.is_success for run in instance.get_runs())

    assert len(stored_tables(embedded)) > 100
    assert stored_tables(site) == stored_tables(embedded)
    assert site.command("verify").exit_code == 0
    assert not (site.root / "cluster.toml").exists()
    assert not [p for p in servers if p.is_running() and p.name() in ("postgres", "redis-server")]


def test_a_fault_in_the_settings_is_named_without_the_password(tmp_path):
    site = Site.empty(tmp_path)
    (tmp_path / "cluster.toml").write_text(
        "postgres_url = 'mysql://a:hunter2@b'\nredis_url = 'redis://'"
    )

    message = site.run(expect=1).stderr

    assert "cluster.toml, postgres_url" in message
    assert "hunter2" not in message
