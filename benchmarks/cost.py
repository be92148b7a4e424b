"""What a block of work costs, child processes included."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from tempfile import TemporaryFile

import psutil


@dataclass
class Cost:
    cpu_sec: float = 0.0
    peak_mib: float = 0.0  # resident memory of this process and its children together


@contextmanager
def measured() -> Iterator[Cost]:
    """Yields a Cost that is filled in when the block ends."""
    cost, finished = Cost(), threading.Event()

    def watch_memory() -> None:
        me = psutil.Process()
        while not finished.wait(0.5):
            with suppress(psutil.NoSuchProcess):
                resident = sum(p.memory_info().rss for p in [me, *me.children(recursive=True)])
                cost.peak_mib = max(cost.peak_mib, resident / 2**20)

    watcher = threading.Thread(target=watch_memory, daemon=True)
    before = sum(os.times()[:4])
    watcher.start()
    try:
        yield cost
    finally:
        finished.set()
        watcher.join()
        cost.cpu_sec = sum(os.times()[:4]) - before


def cost_of(*command: object) -> dict[str, float]:
    """Of a command, which must succeed. The peak is at least this process's own size."""
    began = time.monotonic()
    with TemporaryFile("w+") as said:
        process = subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL, stderr=said)
        _, status, used = os.wait4(process.pid, 0)
        if status:
            said.seek(0)
            sys.exit(f"This failed: {command}\n{said.read()[-2000:]}")
    return {
        "seconds": time.monotonic() - began,
        "CPU-seconds": used.ru_utime + used.ru_stime,
        "peak MiB": used.ru_maxrss / 1024,
    }
