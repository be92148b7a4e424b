"""CmdStan and its compiler: the user's own, or conda-forge's, fetched on first need."""

import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

from rt_platform.base.conda import conda_prefix
from rt_platform.errors import PlatformError

CMDSTAN_VERSION = "2.39"
PACKAGES = (f"cmdstan {CMDSTAN_VERSION}.*",)
OLDEST_CMDSTAN = (2, 37)


class ToolchainError(PlatformError):
    """CmdStan is not where `CMDSTAN` says, is too old, or cannot compile a program."""


@dataclass(frozen=True)
class Toolchain:
    """A CmdStan folder, and the conda prefix that holds its compiler if we installed it."""

    cmdstan: Path
    prefix: Path | None = None

    @property
    def version(self) -> tuple[int, ...]:
        """As its makefile states it; empty if the folder is not CmdStan's."""
        makefile = self.cmdstan / "makefile"
        text = makefile.read_text(errors="replace") if makefile.is_file() else ""
        stated = re.search(r"^CMDSTAN_VERSION *:?= *(\d+)\.(\d+)\.(\d+)", text, re.MULTILINE)
        return tuple(map(int, stated.groups())) if stated else ()

    @property
    def target(self) -> str:
        """What an executable is tied to. Unlike machines may share a cache, in a home folder."""
        return f"{self.cmdstan} {self.version} {platform.system()} {platform.machine()}"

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
        tools = Toolchain(Path(own).resolve())
        if tools.version < OLDEST_CMDSTAN:
            found, oldest = (".".join(map(str, each)) for each in (tools.version, OLDEST_CMDSTAN))
            fault = f"version {found}, older than {oldest}" if found else "not a CmdStan folder"
            raise ToolchainError(
                f"CMDSTAN is {own}, which is {fault}. "
                "Correct it, or unset it to have CmdStan fetched from conda-forge."
            )
        return tools
    prefix = conda_prefix(f"cmdstan-{CMDSTAN_VERSION}", PACKAGES)
    return Toolchain(prefix / "bin" / "cmdstan", prefix)
