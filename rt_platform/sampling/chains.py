"""Run chains side by side, show their progress, and leave none running.

A cancelled run kills its samplers. If this process is itself killed, each sampler dies of a
broken pipe when it next reports an iteration, and it reports every one.
"""

import json
import logging
import os
import shutil
import subprocess
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rt_platform.base.cores import cores
from rt_platform.errors import PlatformError
from rt_platform.sampling.command import DRAWS, LEARNT_METRIC, command, write_json
from rt_platform.sampling.draws import Chain, read_chain
from rt_platform.sampling.problem import Problem

PROGRESS_EVERY_SEC = 5

log = logging.getLogger(__name__)


class SamplerError(PlatformError):
    """A chain did not run to its end. This says nothing about the model's fit."""


@dataclass(frozen=True)
class Run:
    """A finished chain, and the tuning with which it can be continued."""

    chain: Chain
    step_size: float
    inverse_metric: np.ndarray
    cpu_sec: float


@dataclass
class _Sampler:
    """One chain's process, as the thread that waits for all of them sees it."""

    folder: Path
    process: subprocess.Popen[bytes] | None = None
    draws: int = 0


def run_chains(
    executable: str, problem: Problem, arguments: Sequence[Mapping[str, Any]], folder: Path
) -> list[Run]:
    """One chain for each set of `command`'s arguments. `folder` holds the data."""
    samplers = [_Sampler(folder / f"chain-{number}") for number in range(len(arguments))]
    total = sum(given["iter_sampling"] for given in arguments)
    with ThreadPoolExecutor(min(len(arguments), cores())) as pool:
        futures: list[Future[Run]] = []
        try:
            for given, sampler in zip(arguments, samplers, strict=True):
                futures.append(pool.submit(_run_chain, executable, problem, given, sampler))
            while True:
                done, pending = wait(futures, PROGRESS_EVERY_SEC, FIRST_EXCEPTION)
                runs = [future.result() for future in futures if future in done]
                if not pending:
                    return runs
                drawn = sum(sampler.draws for sampler in samplers)
                state = f"{drawn} of {total} draws" if drawn else "warming up"
                log.info("%s: %s", problem.title, state)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            while running := [future for future in futures if not future.done()]:
                for sampler in samplers:
                    if sampler.process:
                        sampler.process.kill()
                wait(running, timeout=0.1)


def _run_chain(
    executable: str, problem: Problem, given: Mapping[str, Any], sampler: _Sampler
) -> Run:
    folder = sampler.folder
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name in ("inits", "inv_metric"):
        if name in given:
            write_json(folder / f"{name}.json", given[name])
    said: deque[bytes] = deque(maxlen=10)
    # CmdStan splits a path at a comma, so it is given only names relative to its folder.
    with subprocess.Popen(
        [executable, *command(problem, given)],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as sampler.process:
        for line in sampler.process.stdout or ():
            if line.startswith(b"Iteration:"):
                sampler.draws += b"Sampling" in line
            else:
                said.append(line)
        # The totals for all child processes would also count a compiler that runs alongside.
        _, status, usage = os.wait4(sampler.process.pid, 0)
        sampler.process.returncode = os.waitstatus_to_exitcode(status)
    try:
        if sampler.process.returncode:
            raise ValueError(f"CmdStan said: {b''.join(said).decode(errors='replace')[-2000:]}")
        chain = read_chain(folder / DRAWS, problem, given["iter_sampling"])
        metric = _inverse_metric(folder, given)
    except ValueError as error:  # a crash, or a file cut short
        raise SamplerError(
            f"A chain of {problem.title} stopped before its end. Check the free disk space and "
            f"memory, then run again. {error}"
        ) from error
    (folder / DRAWS).unlink()
    return Run(chain, chain.stats["step_size"][-1], metric, usage.ru_utime + usage.ru_stime)


def _inverse_metric(folder: Path, arguments: Mapping[str, Any]) -> np.ndarray:
    """The metric that a chain ended with: as adapted, or else as given."""
    if not arguments["iter_warmup"]:
        return arguments["inv_metric"]["inv_metric"]
    return np.array(json.loads((folder / LEARNT_METRIC).read_bytes())["inv_metric"])
