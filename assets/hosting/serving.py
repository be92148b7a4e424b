"""Starts Dagster's webserver and daemon, and a server for the reports that the UI links to."""

import logging
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import yaml

from rt_platform.assets.hosting import REPORTS_URL_VARIABLE, WORKSPACE_VARIABLE
from rt_platform.assets.hosting.instance import dagster_home, open_instance
from rt_platform.assets.hosting.processes import HOST, running
from rt_platform.assets.hosting.runs import UI_LOCK, fail_orphaned_runs, served_mark
from rt_platform.engine.notices import last_good_calendar
from rt_platform.errors import PlatformError
from rt_platform.workspace import Workspace

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
LOCATION = "rt_platform.assets.definitions"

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


def _run_dagster(port: int, environment: dict[str, str], stop: threading.Event) -> None:
    """One server holds the code, for the webserver and the daemon alike."""

    def start(*arguments: object, leftover: str = "") -> subprocess.Popen[bytes]:
        command = [sys.executable, "-m", *arguments]
        service = running(command, signal.SIGTERM, leftover, env=environment, cwd=folder)
        return stack.enter_context(service)

    folder = tempfile.mkdtemp(prefix="rt-platform-")  # a socket's path must be short
    code, locations = Path(folder, "code"), Path(folder, "workspace.yaml")
    location = {"grpc_server": {"socket": str(code), "location_name": LOCATION}}
    locations.write_text(yaml.safe_dump({"load_from": [location]}))
    quiet = ("--log-level", "warning")
    with ExitStack() as stack:
        server = ("dagster", "code-server", "start", "-m", LOCATION, "--socket", code, *quiet)
        services = {"code server": start(*server, leftover=folder)}
        while not stop.wait(0.2):
            for name, service in services.items():
                if service.poll() is not None:
                    raise PlatformError(f"Dagster's {name} has stopped, so the UI stops too.")
            if len(services) == 1 and code.exists():
                address = ("--host", HOST, "--port", port, "--dagster-log-level", "warning")
                services["webserver"] = start("dagster_webserver", "-w", locations, *address)
                services["daemon"] = start("dagster._daemon", "run", "-w", locations, *quiet)


def serve(workspace: Workspace, port: int) -> None:
    """Runs until it is told to stop, or one of Dagster's services does."""
    store, stop = workspace.store, threading.Event()
    store.prepare()
    if store.is_locked(UI_LOCK):
        raise PlatformError("This workspace's UI is running already.")
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        raise PlatformError(f"Port {port} is in use. Choose another with --port.") from None
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: stop.set())
    last_good_calendar(workspace)
    with open_instance(workspace) as instance:
        served_mark(workspace).touch()
        fail_orphaned_runs(instance, workspace)
        with store.lock(UI_LOCK), _serving_reports(workspace) as reports:
            served_mark(workspace).touch()
            log.info(
                "The UI: http://%s:%d  The reports: %s  Ctrl-C stops both.", HOST, port, reports
            )
            settings = {
                "DAGSTER_HOME": str(dagster_home(workspace)),
                WORKSPACE_VARIABLE: str(workspace.root),
                REPORTS_URL_VARIABLE: reports,
            }
            _run_dagster(port, os.environ | settings, stop)
        fail_orphaned_runs(instance, workspace)
