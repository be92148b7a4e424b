"""Starts the Dagster UI and daemon, and a server for the reports that the UI links to."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from rt_platform.assets.hosting.instance import (
    UI_LOCK,
    dagster_home,
    fail_orphaned_runs,
    open_instance,
)
from rt_platform.assets.wiring.partitions import register_partitions
from rt_platform.assets.wiring.resources import REPORTS_URL_VARIABLE, WORKSPACE_VARIABLE
from rt_platform.engine.graph.periods import Periods
from rt_platform.errors import PlatformError
from rt_platform.workspace import Workspace

HOST = "127.0.0.1"  # the UI has no login
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

log = logging.getLogger(__name__)


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *arguments: object) -> None:
        """Requests are not worth a line each."""


@contextmanager
def _serving_reports(workspace: Workspace) -> Iterator[str]:
    """A browser will not follow a link from a web page to a file, so the pages get a port."""
    with ThreadingHTTPServer(
        (HOST, 0), partial(_QuietHandler, directory=workspace.reports)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://{HOST}:{server.server_port}/"
        server.shutdown()


def serve(workspace: Workspace, port: int) -> int:
    """Runs until it is interrupted, and gives the exit status."""
    store = workspace.store
    store.prepare()
    if store.is_locked(UI_LOCK):
        raise PlatformError("This workspace's UI is running already.")
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        raise PlatformError(f"Port {port} is in use. Choose another with --port.") from None
    with open_instance(workspace) as instance:
        fail_orphaned_runs(instance, store)
        register_partitions(instance, Periods(workspace))
    with store.lock(UI_LOCK), _serving_reports(workspace) as reports_url:
        log.info(
            "The UI: http://%s:%d  The reports: %s  Ctrl-C stops both.", HOST, port, reports_url
        )
        environment = os.environ | {
            "DAGSTER_HOME": str(dagster_home(workspace)),
            WORKSPACE_VARIABLE: str(workspace.root),
            REPORTS_URL_VARIABLE: reports_url,
            "PYTHONWARNINGS": "ignore:Function `dev_command` is superseded",
        }
        command = [sys.executable, "-m", "dagster", "dev", "-m", "rt_platform.assets.definitions"]
        command += ["--host", HOST, "--port", str(port), "--log-level", "warning"]
        # Set first: a shell's background job ignores SIGINT, and Dagster would inherit that.
        for stop in STOP_SIGNALS:
            signal.signal(stop, lambda *_: dagster.send_signal(signal.SIGINT))
        dagster = subprocess.Popen(
            command, env=environment, cwd=dagster_home(workspace), start_new_session=True
        )
        return min(abs(dagster.wait()), 1)
