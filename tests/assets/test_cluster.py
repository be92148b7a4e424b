"""Real Celery workers, Redis and Postgres give what the embedded run gives."""

import json
import os
import signal
import socket
import subprocess
import threading
from contextlib import suppress

import dagster as dg
import psutil
import pytest

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting.cluster import Cluster
from rt_platform.assets.hosting.instance import open_instance
from rt_platform.assets.hosting.local_cluster import PACKAGES, local_cluster
from rt_platform.assets.wiring.step import MAX_WORKERS_LOST
from rt_platform.base.conda import conda_prefix
from support import webhook
from support.daemon import COMMAND, eventually, is_alive, samplers_of
from support.terms import one_of_everything, one_term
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
        os.killpg(os.getpgid(victim), signal.SIGKILL)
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


@pytest.mark.long
def test_a_step_that_keeps_killing_its_worker_is_blocked_with_a_notice(tmp_path):
    def starts():
        runs = instance.get_runs(dg.RunsFilter(job_name="terms"))
        return sum(len(instance.all_logs(r.run_id, dg.DagsterEventType.STEP_START)) for r in runs)

    site = one_term(tmp_path / "site")
    with webhook.listening() as (url, notices), local_cluster(site.workspace, 1) as (worker,):
        site.change_policy("calendar.webhook", url)
        command = [*COMMAND, "run", "-w", site.root, "--select", "responses"]
        run = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        with open_instance(site.workspace) as instance:
            for lost in range(MAX_WORKERS_LOST):
                eventually(lambda lost=lost: starts() > lost, pause_sec=0.2)
                for process in psutil.Process(worker.pid).children():
                    process.kill()
        output = run.communicate(timeout=600)[1]

    assert run.returncode == 1, output
    assert "3 workers died" in site.status()["responses", "2025-T3"]["reason"]
    assert [json.loads(notice)["failed_assets"] for notice in notices] == [["responses"]]
    site.run("responses")


@pytest.mark.long
def test_a_cluster_that_is_killed_outright_leaves_no_server_and_no_settings(tmp_path):
    site = Site.empty(tmp_path)
    command = [*COMMAND, "cluster", "-w", site.root, "--workers", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as cluster:
        assert "is up" in cluster.stdout.readline()
        servers = psutil.Process(cluster.pid).children(recursive=True)
        assert {"postgres", "redis-server"} <= {server.name() for server in servers}
        cluster.kill()

    eventually(lambda: not any(map(is_alive, servers)), patience_sec=60)
    assert not (site.root / "cluster.toml").exists()


@pytest.fixture
def redis_over_tls(tmp_path):
    """Its address, and the certificate that it signed for itself."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    request += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(request, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [conda_prefix("cluster", PACKAGES) / "bin/redis-server", "--bind", "127.0.0.1"]
    command += ["--port", "0", "--tls-port", str(port), "--tls-auth-clients", "no", "--save", ""]
    command += ["--tls-cert-file", certificate, "--tls-key-file", key]

    def listens():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(listens, patience_sec=60)
            yield f"rediss://127.0.0.1:{port}/0", certificate
        finally:
            server.terminate()


@pytest.mark.long
def test_redis_over_tls_is_verified_and_a_lease_outlasts_its_errors(redis_over_tls):
    from dagster_celery.make_app import make_app
    from redis import Redis, RedisError

    from rt_platform.assets.hosting.worker import renew_lease

    def celery(url):
        cluster = Cluster(postgres_url="postgresql://", redis_url=url, lease_sec=10)
        return cluster, make_app({"broker": cluster.redis_url, "backend": cluster.redis_url})

    url, certificate = redis_over_tls
    with pytest.raises(RedisError, match="CERTIFICATE_VERIFY_FAILED"):
        celery(url)[1].connection().channel()
    cluster, app = celery(f"{url}?ssl_ca_certs={certificate}")
    assert app.connection().channel().client.ping()
    assert app.backend.client.ping()

    redis, done = Redis.from_url(cluster.redis_url), threading.Event()
    redis.zadd("unacked_index", {"step": 0})
    redis.config_set("maxmemory", 1)  # every write now fails
    threading.Thread(target=renew_lease, args=(cluster, "step", done), daemon=True).start()
    eventually(lambda: "errorstat_OOM" in redis.info("errorstats"), patience_sec=60)
    redis.config_set("maxmemory", 0)
    eventually(lambda: redis.zscore("unacked_index", "step") > 0, patience_sec=60)
    done.set()


def test_a_fault_in_the_settings_is_named_without_the_password(tmp_path):
    site = Site.empty(tmp_path)
    (tmp_path / "cluster.toml").write_text(
        "postgres_url = 'mysql://a:hunter2@b'\nredis_url = 'redis://'"
    )

    message = site.run(expect=1).stderr

    assert "cluster.toml, postgres_url" in message
    assert "hunter2" not in message
