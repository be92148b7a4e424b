"""Programs from conda-forge, installed into the per-user cache on first need."""

import asyncio
import logging
import os
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryFile

from filelock import FileLock
from platformdirs import user_cache_path

from rt_platform.errors import PlatformError

log = logging.getLogger(__name__)


class InstallError(PlatformError):
    """Packages cannot be fetched from conda-forge, or there is nowhere to keep them."""


def cache_root() -> Path:
    """The per-user cache of tools and compiled programs. It holds no one's data."""
    return Path(os.environ.get("RT_PLATFORM_CACHE") or user_cache_path("rt-platform")).resolve()


def prepare_cache(folder: Path) -> None:
    """Make a folder of the cache, or say that it is the cache that cannot be written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InstallError(
            f"The cache of tools and compiled programs, {cache_root()}, cannot be written "
            f"({error.strerror}). Set RT_PLATFORM_CACHE to a folder that can."
        ) from None


def conda_prefix(name: str, specs: Sequence[str]) -> Path:
    """The cache's folder `name`, holding these packages. Other specs need another name."""
    prefix = cache_root() / name
    # A prefix cannot be moved, so it is built in place and marked once it is whole.
    marker = prefix / "installed"
    if not marker.exists():
        prepare_cache(prefix.parent)
        with FileLock(f"{prefix}.lock"):
            if not marker.exists():
                _install(prefix, specs)
                marker.touch()
    return prefix


def _install(prefix: Path, specs: Sequence[str]) -> None:
    import rattler

    downloads = Path(f"{prefix}.downloads")

    async def fetch() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        megabytes = sum(record.size or 0 for record in records) / 1e6
        log.info("Downloading %d packages, %.0f MB", len(records), megabytes)
        await rattler.install(records, prefix, cache_dir=downloads / "packages")

    log.info("Installing %s from conda-forge into %s, once", ", ".join(specs), prefix)
    for remains in (prefix, downloads):
        shutil.rmtree(remains, ignore_errors=True)
    try:
        # In a thread of its own, since a notebook's thread already runs an event loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, fetch()).result()
    except Exception as error:  # rattler's errors have no base class of their own
        raise InstallError(
            f"{prefix.name} could not be installed from conda-forge: {error}. Check the network, "
            f"and that {prefix.parent} has 2 GB free."
        ) from error
    shutil.rmtree(downloads)
    log.info("Installed %s", prefix.name)
