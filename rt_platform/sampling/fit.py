"""Sample a problem until it passes the diagnostics gate or its attempts run out."""

import logging
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.sampling import Sampler
from rt_platform.sampling.chains import Run, run_chains
from rt_platform.sampling.command import DATA, write_json
from rt_platform.sampling.diagnostics import judge, measure
from rt_platform.sampling.posterior import Fit
from rt_platform.sampling.problem import Problem
from rt_platform.sampling.program import compiled

__all__ = ["Fit", "Problem", "fit"]

_FEWEST_STEPS, _MOST_STEPS = 6, 24

log = logging.getLogger(__name__)


def fit(problem: Problem, policy: Policy, scratch: Path | None = None) -> Fit:
    """The latest attempt, whatever its status. The sampler's files go under `scratch`."""
    settings, model = policy.sampler, compiled(problem.program)
    rng = np.random.default_rng(problem.seed(settings))
    started = time.process_time()
    chain_cpu_sec: list[float] = []
    runs: list[Run] = []
    fixed: dict[str, float] = {}
    restarts = 0
    with TemporaryDirectory(dir=scratch, prefix="chains-") as name:
        folder = Path(name).resolve()
        write_json(folder / DATA, problem.data)

        def sample(arguments: list[dict[str, Any]]) -> list[Run]:
            finished = run_chains(str(model.exe_file), problem, arguments, folder)
            chain_cpu_sec.extend(run.cpu_sec for run in finished)
            return finished

        for attempt in range(1, settings.max_attempts + 1):
            action = "extending" if runs else "sampling"
            log.info("%s: %s, attempt %d", problem.title, action, attempt)
            shortcuts = problem.shortcuts if attempt <= 2 and not restarts else {}
            if runs:
                more = sample([_continuing(run, settings, shortcuts, rng) | fixed for run in runs])
                runs = [
                    replace(run, chain=run.chain.extended(rest.chain))
                    for run, rest in zip(runs, more, strict=True)
                ]
            else:
                tuning = {**_tuning(problem, settings, restarts), **shortcuts}
                starts = [_starting(problem, settings, tuning, rng) for _ in range(settings.chains)]
                if problem.trajectory and not restarts:
                    runs, fixed = _at_fixed_length(
                        sample, starts, problem.trajectory, settings, rng
                    )
                else:
                    runs = sample(starts)
            chains = [run.chain for run in runs]
            measures = measure(chains)
            verdict = judge(measures, policy.diagnostics)
            log.info("%s: %s", problem.title, "; ".join([verdict.status, *verdict.reasons]))
            if verdict.status == "pass":
                break
            # Chains that mix well and miss by chance go on as they were. Others are left to NUTS.
            if attempt > 1 or measures.min_ess_bulk < policy.diagnostics.pass_ess:
                fixed = {}
            if verdict.needs_restart:
                runs, fixed, restarts = [], {}, restarts + 1
    version = ".".join(model.exe_info()[f"stan_version_{n}"] for n in ("major", "minor", "patch"))
    cpu_sec = time.process_time() - started + sum(chain_cpu_sec)
    return Fit.of(problem, chains, measures, verdict, attempt, cpu_sec, version)


def _at_fixed_length(
    sample: Callable[[list[dict[str, Any]]], list[Run]],
    starts: list[dict[str, Any]],
    trajectory: float,
    settings: Sampler,
    rng: np.random.Generator,
) -> tuple[list[Run], dict[str, float]]:
    """The runs, and their trajectories' settings.

    NUTS warms up, as its cost is bounded whatever the step size; the chains then share one.
    """
    warm = sample([{**start, "iter_sampling": 2, "max_treedepth": 3} for start in starts])
    step_size = np.exp(np.mean([np.log(run.step_size) for run in warm]))
    steps = max(round(trajectory / step_size), _FEWEST_STEPS)
    # So short a step shows that the metric does not suit the posterior, and NUTS carries on.
    fixed = {"steps": steps, "step_size": trajectory / steps} if steps <= _MOST_STEPS else {}
    drawn = sample([_continuing(run, settings, {}, rng) | fixed for run in warm])
    return [replace(run, chain=rest.chain) for run, rest in zip(warm, drawn, strict=True)], fixed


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
    inits = {"inits": problem.inits(rng)} if problem.inits else {}
    return {**_any_chain(settings, rng), **tuning, **inits}


def _continuing(
    run: Run, settings: Sampler, shortcuts: Mapping[str, float], rng: np.random.Generator
) -> dict[str, Any]:
    return {
        **_any_chain(settings, rng),
        "max_treedepth": shortcuts.get("max_treedepth", settings.max_treedepth),
        "iter_warmup": 0,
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
