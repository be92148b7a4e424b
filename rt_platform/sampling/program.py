"""Stan programs, compiled once into the per-user cache under a hash of their content."""

import hashlib
import logging
import os
import shutil
import subprocess
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from rt_platform.base.conda import cache_root, prepare_cache
from rt_platform.sampling.toolchain import Toolchain, ToolchainError, toolchain

if TYPE_CHECKING:
    from cmdstanpy import CmdStanModel

# These let the compiler vectorise marked loops. None changes how arithmetic is rounded.
HEADER_FLAGS = "-fopenmp-simd -fno-math-errno -fno-trapping-math"
_STAN = Path(str(files("rt_platform.stan")))
_RUNTIME = _STAN / "kernel/runtime.hpp"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Program:
    """A Stan file and what it includes, as paths under `folder`."""

    main: str
    includes: tuple[str, ...] = ()
    header: str | None = None  # C++ that defines the functions which the program only declares
    folder: Path = _STAN

    @property
    def files(self) -> tuple[str, ...]:
        return (self.main, *self.includes, *([self.header] if self.header else []))

    def digest(self) -> str:
        content = [(name, (self.folder / name).read_bytes()) for name in self.files]
        return hashlib.sha256(repr(content).encode()).hexdigest()


def executable_path(program: Program, tools: Toolchain) -> Path:
    """Where the cache keeps the program, as these tools compile it on this kind of machine."""
    build = f"{program.digest()} {tools.target} {HEADER_FLAGS}".encode()
    key = hashlib.sha256(build + (_RUNTIME.read_bytes() if program.header else b"")).hexdigest()
    return cache_root() / "programs" / f"{Path(program.main).stem}-{key[:16]}"


def compiled(program: Program) -> "CmdStanModel":
    """The program's executable, built if the cache lacks it."""
    import cmdstanpy

    # cmdstanpy would print each chain's start and end, and warnings that the gate supersedes.
    logging.getLogger("cmdstanpy").disabled = True
    tools = toolchain()
    executable = executable_path(program, tools)
    if not executable.exists():
        prepare_cache(executable.parent)
        with FileLock(f"{executable}.lock"):
            if not executable.exists():
                _build(program, tools, executable)
    return cmdstanpy.CmdStanModel(exe_file=executable)


def _build(program: Program, tools: Toolchain, executable: Path) -> None:
    """Compile in a folder apart and publish by rename, so that a kill leaves no half-made file."""
    log.info("Compiling %s, once; this takes about a minute", program.main)
    for remains in executable.parent.glob(f"{executable.name}.build-*"):
        shutil.rmtree(remains, ignore_errors=True)
    folder = Path(f"{executable}.build-{os.getpid()}")
    for name in program.files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(program.folder / name, folder / name)
    target = (folder / program.main).with_suffix("")
    stanc_flags, options = f"--include-paths={folder} --filename-in-msg={program.main}", []
    if program.header:
        stanc_flags += " --allow-undefined"
        flags = f"{HEADER_FLAGS} -include {shutil.copy(_RUNTIME, folder)}"
        options = [f"USER_HEADER={folder / program.header}", f"CXXFLAGS_OPTIM={flags}"]
    made = subprocess.run(
        ["make", f"STANCFLAGS={stanc_flags}", *options, str(target)],
        cwd=tools.cmdstan,
        env=tools.environment(),
        capture_output=True,
        text=True,
        check=False,
    )
    if made.returncode:
        raise ToolchainError(
            f"{program.main} did not compile with the CmdStan in {tools.cmdstan}. Check the free "
            f"space, and that the path {folder.parent} has no spaces (RT_PLATFORM_CACHE moves "
            f"it). The compiler said:\n{made.stderr[-4000:]}"
        )
    target.replace(executable)
    shutil.rmtree(folder)
