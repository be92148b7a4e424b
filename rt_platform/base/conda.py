"""Programs from conda-forge, installed into the per-user cache on first need."""

import asyncio
import json
import logging
import os
import shutil
from collections.abc import Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from rt_platform.base.store.hashing import hash_file
from rt_platform.errors import PlatformError

CHANNEL_VARIABLE = "RT_PLATFORM_CHANNEL"  # a folder or a mirror's URL, in place of conda-forge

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


def write_channel(folder: Path, specs: Sequence[str]) -> int:
    """Make a folder from which these can be installed, with all that they need. Give how many."""
    from rattler import Client
    from rattler.package_streaming import download_to_path

    async def fetch(index: Path) -> int:
        records = await _solve(specs, index)
        for subdir in {"noarch", *(record.subdir for record in records)}:
            (folder / subdir).mkdir(parents=True, exist_ok=True)
            listing: dict[str, dict[str, object]] = {"packages": {}, "packages.conda": {}}
            for record in (record for record in records if record.subdir == subdir):
                path = folder / subdir / record.file_name
                if not path.exists() or hash_file(path) != record.sha256.hex():
                    await download_to_path(Client(), record.url, path)
                if hash_file(path) != record.sha256.hex():
                    raise OSError(f"{path.name} came damaged")
                kind = "packages.conda" if path.suffix == ".conda" else "packages"
                listing[kind][path.name] = json.loads(record.to_json())
            (folder / subdir / "repodata.json").write_text(json.dumps(listing))
        return len(records)

    with TemporaryDirectory() as index:
        return _awaited(fetch(Path(index)), folder)


def _channel() -> str:
    channel = os.environ.get(CHANNEL_VARIABLE) or "conda-forge"
    is_folder = channel != "conda-forge" and "://" not in channel
    return Path(channel).expanduser().resolve().as_uri() if is_folder else channel


async def _solve(specs: Sequence[str], index: Path) -> list[Any]:
    import rattler

    records = await rattler.solve(
        [_channel()],
        specs,
        gateway=rattler.Gateway(cache_dir=index),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    log.info("Fetching %d packages, %.0f MB", len(records), megabytes)
    return records


def _install(prefix: Path, specs: Sequence[str]) -> None:
    import rattler

    downloads = Path(f"{prefix}.downloads")

    async def fetch() -> int:
        records = await _solve(specs, downloads / "index")
        await rattler.install(records, prefix, cache_dir=downloads / "packages")
        return len(records)

    log.info("Installing %s into %s, once", ", ".join(specs), prefix)
    for remains in (prefix, downloads):
        shutil.rmtree(remains, ignore_errors=True)
    _awaited(fetch(), prefix)
    shutil.rmtree(downloads)
    log.info("Installed %s", prefix.name)


def _awaited(fetching: Coroutine[None, None, int], folder: Path) -> int:
    try:
        # In a thread of its own, since a notebook's thread already runs an event loop.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, fetching).result()
    except Exception as error:  # rattler's errors have no base class of their own
        raise InstallError(
            f"{folder.name} could not be fetched from conda-forge: {error}. Check the network, "
            f"and that {folder.parent} has 2 GB free. With no internet, set {CHANNEL_VARIABLE} to "
            "a folder that `rt-platform fetch` has filled on a like machine."
        ) from error
