"""Starts a server that cannot outlive the command that started it."""

import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

HOST = "127.0.0.1"  # the UI has no login
PATIENCE_SEC = 60
# Leads the server's process group. Its input closes when the command ends, even by `kill -9`.
_GUARD = 'trap "" INT TERM HUP; read _; rm -rf -- "$0"; kill -KILL 0'


@contextmanager
def running(
    command: Sequence[object], stop: signal.Signals, leftover: object = "", **options: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """It and its children get `stop` when the block ends. The path `leftover` goes with them."""
    guarding = ["sh", "-c", _GUARD, str(leftover)]
    with subprocess.Popen(guarding, stdin=subprocess.PIPE, process_group=0) as guard:
        options |= {"stdin": subprocess.DEVNULL, "process_group": guard.pid}
        server = subprocess.Popen([*map(str, command)], **options)
        try:
            yield server
        finally:
            os.killpg(guard.pid, stop)
            with suppress(subprocess.TimeoutExpired):
                server.wait(PATIENCE_SEC)
