"""Run chains side by side, show their progress, and leave none running.

A cancelled run kills its samplers. If this process is itself killed, each sampler dies of a
broken pipe when it next reports an iteration, and it reports every one.
"""

import json
import logging
import os
import shutil
from collections.abc import Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import psutil

from rt_platform.errors import PlatformError
from rt_platform.sampling.draws import Chain, read_chain
from rt_platform.sampling.problem import Problem

if TYPE_CHECKING:
    from cmdstanpy import CmdStanModel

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


def run_chains(
    model: "CmdStanModel", problem: Problem, arguments: Sequence[Mapping[str, Any]], folder: Path
) -> list[Run]:
    """One chain for each set of arguments to cmdstanpy's `sample`. `folder` holds data.json."""
    folders = [folder / f"chain-{number}" for number in range(len(arguments))]
    each = arguments[0]["iter_sampling"]
    with ThreadPoolExecutor(min(len(arguments), _cores())) as pool:
        futures: list[Future[Run]] = []
        try:
            for given, own in zip(arguments, folders, strict=True):
                futures.append(pool.submit(_run_chain, model, problem, given, own))
            while True:
                done, pending = wait(futures, PROGRESS_EVERY_SEC, FIRST_EXCEPTION)
                runs = [future.result() for future in futures if future in done]
                if not pending:
                    return runs
                drawn = each * len(done) + sum(min(each, _draws_written(f)) for f in folders)
                state = f"{drawn} of {each * len(folders)} draws" if drawn else "warming up"
                log.info("%s: %s", problem.title, state)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            while running := [future for future in futures if not future.done()]:
                _kill_samplers(folder)
                wait(running, timeout=0.1)


def _run_chain(
    model: "CmdStanModel", problem: Problem, arguments: Mapping[str, Any], folder: Path
) -> Run:
    from cmdstanpy import write_stan_json

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    given = dict(arguments)
    # Written here because cmdstanpy would put children's estimates in the system's temp folder.
    for argument in ("inits", "inv_metric"):
        if isinstance(given.get(argument), Mapping):
            write_stan_json(str(folder / f"{argument}.json"), given[argument])
            given[argument] = str(folder / f"{argument}.json")
    try:
        model.sample(
            data=str(folder.parent / "data.json"),
            chains=1,
            metric="dense_e" if problem.dense_metric else "diag_e",
            output_dir=folder / "output",
            sig_figs=problem.digits,
            refresh=1,
            show_progress=False,
            **given,
        )
    except (RuntimeError, ValueError) as error:  # a crash, or a file cut short
        raise SamplerError(
            f"A chain of {problem.title} stopped before its end. Check the free disk space and "
            f"memory, then run again. CmdStan said: {str(error).partition('Command and')[0][:2000]}"
        ) from error
    (path,) = folder.glob("output/*.csv")
    chain = read_chain(path, problem, given["iter_sampling"])
    run = Run(chain, chain.stats["step_size"][-1], _inverse_metric(folder, arguments))
    path.unlink()
    return run


def _inverse_metric(folder: Path, arguments: Mapping[str, Any]) -> np.ndarray:
    """The metric that a chain ended with: as adapted, or else as given."""
    if not arguments["iter_warmup"]:
        return arguments["inv_metric"]["inv_metric"]
    (adapted,) = folder.glob("output/*_metric.json")
    return np.array(json.loads(adapted.read_bytes())["inv_metric"])


def _draws_written(folder: Path) -> int:
    """Estimated from the size of an unfinished chain's file and the length of its first draw."""
    with suppress(FileNotFoundError):  # the chain has just finished
        for path in folder.glob("output/*.csv"):
            with path.open("rb") as file:
                for first in islice((line for line in file if not line.startswith(b"#")), 1, 2):
                    return (path.stat().st_size - file.tell()) // len(first)
    return 0


def _kill_samplers(folder: Path) -> None:
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            if any(str(folder) in argument for argument in child.cmdline()):
                child.kill()


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
