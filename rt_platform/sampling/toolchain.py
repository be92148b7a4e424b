"""CmdStan and its compiler: the user's own, or conda-forge's, fetched on first need."""

import os
from dataclasses import dataclass
from pathlib import Path

from rt_platform.base.conda import conda_prefix
from rt_platform.errors import PlatformError

CMDSTAN_VERSION = "2.39"


class ToolchainError(PlatformError):
    """CmdStan is not where `CMDSTAN` says, or cannot compile a program."""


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


def toolchain() -> Toolchain:
    """The CmdStan that `CMDSTAN` names, or else the cached one, installed if need be."""
    if own := os.environ.get("CMDSTAN"):
        if not (Path(own) / "makefile").is_file():
            raise ToolchainError(
                f"CMDSTAN is {own}, which is not a CmdStan folder. "
                "Correct it, or unset it to have CmdStan fetched from conda-forge."
            )
        return Toolchain(Path(own).resolve())
    prefix = conda_prefix(f"cmdstan-{CMDSTAN_VERSION}", [f"cmdstan {CMDSTAN_VERSION}.*"])
    return Toolchain(prefix / "bin" / "cmdstan", prefix)
