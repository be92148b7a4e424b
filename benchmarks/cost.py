"""What a block of work costs, child processes included."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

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
