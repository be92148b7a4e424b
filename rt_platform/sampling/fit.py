"""Sample a problem until it passes the diagnostics gate or its attempts run out."""

import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.sampling import Sampler
from rt_platform.sampling.chains import Run, run_chains
from rt_platform.sampling.diagnostics import judge, measure
from rt_platform.sampling.posterior import Fit
from rt_platform.sampling.problem import Problem
from rt_platform.sampling.program import compiled

__all__ = ["Fit", "Problem", "fit"]

log = logging.getLogger(__name__)


def fit(problem: Problem, policy: Policy, scratch: Path | None = None) -> Fit:
    """The latest attempt, whatever its status. The sampler's files go under `scratch`."""
    from cmdstanpy import write_stan_json

    settings, model = policy.sampler, compiled(problem.program)
    rng = np.random.default_rng(problem.seed(settings))
    started = _cpu_sec()
    runs: list[Run] = []
    restarts = 0
    with TemporaryDirectory(dir=scratch, prefix="chains-") as name:
        folder = Path(name).resolve()
        write_stan_json(str(folder / "data.json"), problem.data)
        for attempt in range(1, settings.max_attempts + 1):
            action = "extending" if runs else "sampling"
            log.info("%s: %s, attempt %d", problem.title, action, attempt)
            shortcuts = problem.shortcuts if attempt <= 2 and not restarts else {}
            if runs:
                arguments = [_continuing(run, settings, shortcuts, rng) for run in runs]
                more = run_chains(model, problem, arguments, folder)
                runs = [
                    replace(run, chain=run.chain.extended(rest.chain))
                    for run, rest in zip(runs, more, strict=True)
                ]
            else:
                tuning = {**_tuning(problem, settings, restarts), **shortcuts}
                arguments = [
                    _starting(problem, settings, tuning, rng) for _ in range(settings.chains)
                ]
                runs = run_chains(model, problem, arguments, folder)
            chains = [run.chain for run in runs]
            measures = measure(chains)
            verdict = judge(measures, policy.diagnostics)
            log.info("%s: %s", problem.title, "; ".join([verdict.status, *verdict.reasons]))
            if verdict.status == "pass":
                break
            if verdict.needs_restart:
                runs, restarts = [], restarts + 1
    version = ".".join(model.exe_info()[f"stan_version_{n}"] for n in ("major", "minor", "patch"))
    return Fit.of(problem, chains, measures, verdict, attempt, _cpu_sec() - started, version)


def _tuning(problem: Problem, settings: Sampler, restarts: int) -> dict[str, Any]:
    """How new chains warm up. A restart takes smaller steps and learns its own metric."""
    acceptance = max(settings.target_acceptance, problem.min_acceptance)
    tuning: dict[str, Any] = {
        "iter_warmup": settings.warmup,
        "adapt_delta": 1 - (1 - acceptance) / 4**restarts,
    }
    if problem.inverse_metric is not None:
        tuning |= {"inv_metric": {"inv_metric": problem.inverse_metric}, "step_size": 0.25}
        if not restarts:
            tuning |= {
                "iter_warmup": settings.short_warmup,
                "adapt_init_phase": 0,
                "adapt_metric_window": 0,
                "adapt_step_size": settings.short_warmup,
            }
    return tuning


def _starting(
    problem: Problem, settings: Sampler, tuning: dict[str, Any], rng: np.random.Generator
) -> dict[str, Any]:
    inits = dict(problem.inits(rng)) if problem.inits else None
    return {**_any_chain(settings, rng), **tuning, "inits": inits}


def _continuing(
    run: Run, settings: Sampler, shortcuts: Mapping[str, float], rng: np.random.Generator
) -> dict[str, Any]:
    return {
        **_any_chain(settings, rng),
        "max_treedepth": shortcuts.get("max_treedepth", settings.max_treedepth),
        "iter_warmup": 0,
        "adapt_engaged": False,
        "inits": run.chain.last,
        "step_size": float(run.step_size),
        "inv_metric": {"inv_metric": run.inverse_metric},
    }


def _any_chain(settings: Sampler, rng: np.random.Generator) -> dict[str, Any]:
    return {
        "seed": int(rng.integers(2**31)),
        "iter_sampling": settings.draws,
        "max_treedepth": settings.max_treedepth,
    }


def _cpu_sec() -> float:
    """Of this process and its finished children."""
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system
