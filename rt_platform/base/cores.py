"""Work on more than one core."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# NumPy frees the interpreter only inside its loops, so more threads would wait for each other.
_MOST_THREADS = 4


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def side_by_side(work: Callable[[T], R], parts: Iterable[T]) -> Iterator[R]:
    """`map`, on threads. No part may change what another reads."""
    with ThreadPoolExecutor(min(cores(), _MOST_THREADS)) as pool:
        yield from pool.map(work, parts)


def _end_with(parent: int) -> None:
    """A worker whose parent is killed would wait for ever to hand over its result."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def apart(work: Callable[[T], R], parts: Iterable[T]) -> Iterator[R]:
    """`map`, in other processes, which take a second to start. It is for work in plain Python.

    They may briefly outlive a run that is killed, so the work must write no file.
    """
    from joblib import Parallel, delayed

    pool = Parallel(
        min(cores(), _MOST_THREADS),
        return_as="generator",
        max_nbytes=None,
        idle_worker_timeout=5,
        initializer=_end_with,
        initargs=(os.getpid(),),
    )
    return pool(map(delayed(work), parts))
