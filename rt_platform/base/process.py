"""Cuts what Python itself spends on importing large libraries and on finding memory."""

import ctypes
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import LazyLoader
from typing import Any

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # as glibc's malloc.h numbers them
_MIB = 2**20


def reuse_freed_memory() -> None:
    """Keep the memory of one column for the next, and share it between NumPy and Arrow.

    By default glibc hands it back at once, and the kernel then clears each page again. A large
    build still releases it when it ends. Call this before Arrow is imported.
    """
    if hasattr(libc := ctypes.CDLL(None), "gnu_get_libc_version"):
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
        libc.mallopt(_MMAP_THRESHOLD, 32 * _MIB)
        libc.mallopt(_TRIM_THRESHOLD, 512 * _MIB)


@dataclass(frozen=True, eq=False)
class _OnFirstUse:
    """Finds these modules as Python would, and has them run only when something is asked of one."""

    names: tuple[str, ...]

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name in self.names else None
        if spec and spec.loader:
            spec.loader = LazyLoader(spec.loader)
        return spec


@contextmanager
def importing(*seldom_used: str) -> Iterator[None]:
    """For a large library's import. Any of its dependencies that is named loads on first use.

    An import makes many objects and little garbage, so they join the collector's oldest
    generation without being walked.
    """
    finder, was_collecting = _OnFirstUse(seldom_used), gc.isenabled()
    gc.collect(1)
    gc.disable()
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        if not gc.get_freeze_count():  # or this would undo the caller's own freezing
            gc.freeze()
            gc.unfreeze()
        if was_collecting:
            gc.enable()
