"""The distributed set-up on one machine: Postgres, Redis and workers, all on 127.0.0.1."""

import logging
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import tomli_w

from rt_platform.assets.hosting import CLUSTER_FILE
from rt_platform.assets.hosting.instance import open_instance
from rt_platform.assets.hosting.serving import HOST
from rt_platform.base.conda import conda_prefix
from rt_platform.errors import PlatformError
from rt_platform.workspace import Workspace

PACKAGES = ["postgresql 18.*", "redis-server 8.*"]
PATIENCE_SEC = 60
_MARK = "# Written by `rt-platform cluster`, and removed when it stops.\n"

log = logging.getLogger(__name__)


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as server:
        return server.getsockname()[1]


def _not_as_root(*command: str | Path) -> list[str | Path]:
    """Postgres refuses to run as root. In a user namespace it is not root, and keeps its files."""
    return [*(["unshare", "--map-user=1000"] if os.geteuid() == 0 else []), *command]


@contextmanager
def _running(
    command: Sequence[str | Path], output: Path, stop: signal.Signals
) -> Iterator[subprocess.Popen[bytes]]:
    with output.open("ab") as stream:
        process = subprocess.Popen(command, stdout=stream, stderr=stream, start_new_session=True)
    try:
        yield process
    finally:
        process.send_signal(stop)
        try:
            process.wait(PATIENCE_SEC)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _await(probe: Sequence[str | Path], server: subprocess.Popen[bytes], output: Path) -> None:
    deadline = time.monotonic() + PATIENCE_SEC
    while subprocess.run(probe, capture_output=True, check=False).returncode:
        if server.poll() is not None or time.monotonic() > deadline:
            raise PlatformError(f"A server did not start. {output} says why.")
        time.sleep(0.2)


@contextmanager
def _postgres(programs: Path, folder: Path, password: Path) -> Iterator[str]:
    data, output, port = folder / "postgres", folder / "postgres.log", str(_free_port())
    if not data.exists():
        initdb = _not_as_root(programs / "initdb", "--encoding=UTF8", "--auth=scram-sha-256")
        initdb += ["--username=dagster", f"--pwfile={password}", data]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL)
    command = _not_as_root(programs / "postgres", "-D", data, "-h", HOST, "-p", port, "-k", "")
    with _running(command, output, signal.SIGINT) as server:
        _await([programs / "pg_isready", "-h", HOST, "-p", port], server, output)
        yield f"postgresql://dagster:{password.read_text()}@{HOST}:{port}/postgres"


@contextmanager
def _redis(programs: Path, folder: Path, password: Path) -> Iterator[str]:
    settings, output, port = folder / "redis.conf", folder / "redis.log", str(_free_port())
    settings.write_text(f'bind {HOST}\nport {port}\nrequirepass {password.read_text()}\nsave ""\n')
    with _running([programs / "redis-server", settings], output, signal.SIGTERM) as server:
        _await([programs / "redis-cli", "-h", HOST, "-p", port, "ping"], server, output)
        yield f"redis://:{password.read_text()}@{HOST}:{port}/0"


@contextmanager
def local_cluster(workspace: Workspace, workers: int) -> Iterator[list[subprocess.Popen[bytes]]]:
    """While this is open, the workspace's runs go to the workers that it gives."""
    settings, store = workspace.root / CLUSTER_FILE, workspace.store
    if store.is_locked("cluster") or (settings.exists() and _MARK not in settings.read_text()):
        raise PlatformError(f"This workspace has a cluster already; see its {CLUSTER_FILE}.")
    programs, folder = conda_prefix("cluster", PACKAGES) / "bin", store.root / "cluster"
    store.prepare()
    folder.mkdir(exist_ok=True)
    if not (password := folder / "password").exists():
        password.write_text(secrets.token_hex(24))
    with ExitStack() as stack:
        stack.enter_context(store.lock("cluster"))
        urls = {
            "postgres_url": stack.enter_context(_postgres(programs, folder, password)),
            "redis_url": stack.enter_context(_redis(programs, folder, password)),
        }
        stack.callback(settings.unlink, missing_ok=True)
        settings.touch(mode=0o600)
        settings.write_text(_MARK + tomli_w.dumps(urls))
        open_instance(workspace).dispose()  # makes Dagster's tables before any worker needs them
        command = [sys.executable, "-m", "rt_platform", "worker", "-w", str(workspace.root)]
        yield [
            stack.enter_context(_running(command, folder / f"worker-{n}.log", signal.SIGQUIT))
            for n in range(workers)
        ]
