"""CmdStan and its compiler: the user's own, or conda-forge's, fetched on first need."""

import asyncio
import logging
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from rt_platform.errors import PlatformError

CMDSTAN_VERSION = "2.39"

log = logging.getLogger(__name__)


class ToolchainError(PlatformError):
    """CmdStan cannot be fetched, or cannot compile a program."""


@dataclass(frozen=True)
class Toolchain:
    """A CmdStan folder, and the conda prefix that holds its compiler if we installed it."""

    cmdstan: Path
    prefix: Path | None = None

    def environment(self) -> dict[str, str]:
        """The environment in which to run make."""
        if self.prefix is None:
            return dict(os.environ)
        tools = self.prefix / "bin"
        # CmdStan's objects were built by this compiler; the system's cannot link them.
        compiler = min([*tools.glob("*-conda-*-c++"), *tools.glob("*-apple-*-clang++")])
        path = f"{tools}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
        return {**os.environ, "PATH": path, "CXX": str(compiler), "CONDA_PREFIX": str(self.prefix)}


def cache_root() -> Path:
    """The per-user cache of the toolchain and compiled programs. It holds no one's data."""
    return Path(os.environ.get("RT_PLATFORM_CACHE") or user_cache_path("rt-platform")).resolve()


def toolchain() -> Toolchain:
    """The CmdStan that `CMDSTAN` names, or else the cached one, installed if need be."""
    if own := os.environ.get("CMDSTAN"):
        if not (Path(own) / "makefile").is_file():
            raise ToolchainError(
                f"CMDSTAN is {own}, which is not a CmdStan folder. "
                "Correct it, or unset it to have CmdStan fetched from conda-forge."
            )
        return Toolchain(Path(own).resolve())
    prefix = cache_root() / f"cmdstan-{CMDSTAN_VERSION}"
    # A prefix cannot be moved, so it is built in place and marked once it is whole.
    marker = prefix / "installed"
    if not marker.exists():
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{prefix}.lock"):
            if not marker.exists():
                _install(prefix)
                marker.touch()
    return Toolchain(prefix / "bin" / "cmdstan", prefix)


def _install(prefix: Path) -> None:
    import rattler

    downloads = prefix.with_name("downloads")

    async def fetch() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [f"cmdstan {CMDSTAN_VERSION}.*"],
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        megabytes = sum(record.size or 0 for record in records) / 1e6
        log.info("Downloading %d packages, %.0f MB", len(records), megabytes)
        await rattler.install(records, prefix, cache_dir=downloads / "packages")

    log.info("Installing CmdStan %s and its compiler into %s, once", CMDSTAN_VERSION, prefix)
    for remains in (prefix, downloads):
        shutil.rmtree(remains, ignore_errors=True)
    try:
        asyncio.run(fetch())
    except Exception as error:  # rattler's errors have no base class of their own
        raise ToolchainError(
            f"CmdStan could not be installed from conda-forge: {error}. Check the network and the "
            f"free space in {prefix.parent} (1 GB), or set CMDSTAN to an installation of your own."
        ) from error
    shutil.rmtree(downloads)
    log.info("CmdStan is installed")
