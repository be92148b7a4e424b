"""ArviZ 0.23 writes a dated stamp in the home folder as it is imported."""

import os
from importlib import import_module
from tempfile import TemporaryDirectory
from types import ModuleType

_CACHE = "XDG_CACHE_HOME"


def import_arviz() -> ModuleType:
    """ArviZ, even for a service account whose home cannot be written."""
    try:
        return import_module("arviz")
    except OSError:
        usual = os.environ.get(_CACHE)
    with TemporaryDirectory() as cache:
        os.environ[_CACHE] = cache
        try:
            return import_module("arviz")
        finally:
            del os.environ[_CACHE]
            os.environ.update({_CACHE: usual} if usual else {})
