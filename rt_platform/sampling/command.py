"""One chain's command line and input files, as CmdStan takes them."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rt_platform.sampling.problem import Problem

DATA, DRAWS, LEARNT_METRIC = "data.json", "draws.csv", "draws_metric.json"

# A trajectory of one exact length could bring some parameter back to where it began.
_STEP_JITTER = 0.1
_ADAPTATION = {
    "adapt_delta": "delta",
    "adapt_init_phase": "init_buffer",
    "adapt_metric_window": "window",
    "adapt_step_size": "term_buffer",
}


def command(problem: Problem, given: Mapping[str, Any]) -> list[str]:
    """Arguments bear cmdstanpy's names. With `steps`, every trajectory has that many."""
    words = ["random", f"seed={given['seed']}", "data", f"file=../{DATA}"]
    words += ["init=inits.json"] * ("inits" in given)
    words += ["output", f"file={DRAWS}", "refresh=1", f"sig_figs={problem.digits}"]
    words += ["method=sample", f"num_samples={given['iter_sampling']}"]
    words += [f"num_warmup={given['iter_warmup']}", "algorithm=hmc"]
    if steps := given.get("steps"):
        # Stan rounds the time over the step size down.
        words += ["engine=static", f"int_time={(steps + 0.5) * given['step_size']}"]
        words += [f"stepsize_jitter={_STEP_JITTER}"]
    else:
        words += ["engine=nuts", f"max_depth={given['max_treedepth']}"]
    words += [f"stepsize={given.get('step_size', 1)}"]
    words += [f"metric={'dense_e' if problem.dense_metric else 'diag_e'}"]
    words += ["metric_file=inv_metric.json"] * ("inv_metric" in given)
    if not given["iter_warmup"]:
        return [*words, "adapt", "engaged=0"]
    adaptation = [f"{word}={given[name]}" for name, word in _ADAPTATION.items() if name in given]
    return [*words, "adapt", "save_metric=1", *adaptation]


def write_json(path: Path, variables: Mapping[str, Any]) -> None:
    # Adding 0 turns booleans into integers.
    path.write_text(json.dumps({n: (np.asarray(v) + 0).tolist() for n, v in variables.items()}))
