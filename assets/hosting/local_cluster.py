"""The distributed set-up on one machine: Postgres, Redis and workers, all on 127.0.0.1."""

import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from signal import SIGINT, SIGKILL

import tomli_w

from rt_platform.assets.hosting import CLUSTER_FILE
from rt_platform.assets.hosting.instance import open_instance
from rt_platform.assets.hosting.processes import HOST, PATIENCE_SEC, running
from rt_platform.base.conda import conda_prefix
from rt_platform.errors import PlatformError
from rt_platform.workspace import Workspace

PACKAGES = ["postgresql 18.*", "redis-server 8.*"]
_MARK = "# Written by `rt-platform cluster`, and removed when it stops.\n"


def _free_port() -> str:
    with socket.create_server((HOST, 0)) as server:
        return str(server.getsockname()[1])


def _not_as_root(*command: str | Path) -> list[str | Path]:
    """Postgres refuses to run as root. In a user namespace it is not root, and keeps its files."""
    return [*(["unshare", "--map-user=1000"] if os.geteuid() == 0 else []), *command]


@contextmanager
def _server(command: Sequence[object], probe: Sequence[object], output: Path) -> Iterator[None]:
    deadline = time.monotonic() + PATIENCE_SEC
    with output.open("ab") as log, running(command, SIGINT, stdout=log, stderr=log) as server:
        while subprocess.run([*map(str, probe)], capture_output=True).returncode:
            if server.poll() is not None or time.monotonic() > deadline:
                raise PlatformError(f"A server did not start. {output} says why.")
            time.sleep(0.2)
        yield


@contextmanager
def _postgres(programs: Path, folder: Path, password: Path) -> Iterator[str]:
    data, port = folder / "postgres", _free_port()
    if not data.exists():
        initdb = _not_as_root(programs / "initdb", "--encoding=UTF8", "--auth=scram-sha-256")
        initdb += ["--username=dagster", f"--pwfile={password}", data]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL)
    command = _not_as_root(programs / "postgres", "-D", data, "-h", HOST, "-p", port, "-k", "")
    probe = [programs / "pg_isready", "-h", HOST, "-p", port]
    with _server(command, probe, folder / "postgres.log"):
        yield f"postgresql://dagster:{password.read_text()}@{HOST}:{port}/postgres"


@contextmanager
def _redis(programs: Path, folder: Path, password: Path) -> Iterator[str]:
    settings, port = folder / "redis.conf", _free_port()
    settings.write_text(f'bind {HOST}\nport {port}\nrequirepass {password.read_text()}\nsave ""\n')
    probe = [programs / "redis-cli", "-h", HOST, "-p", port, "ping"]
    with _server([programs / "redis-server", settings], probe, folder / "redis.log"):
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
        logs = [
            stack.enter_context((folder / f"worker-{n}.log").open("ab")) for n in range(workers)
        ]
        # A step may be killed at any point, and a gentler signal would wait for a whole fit.
        started = (running(command, SIGKILL, settings, stdout=log, stderr=log) for log in logs)
        yield [*map(stack.enter_context, started)]
