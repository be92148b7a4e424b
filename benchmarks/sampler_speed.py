"""Least bulk ESS of the scalar parameters per CPU-second, on one simulated term."""

import argparse
import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pandas as pd

from rt_platform.models import MODELS

# How many times a peer's rate J1 must reach, and what any model may cost.
LEAST_LEAD = {"literal": 75, "nutpie": 10}
MOST_CPU_SEC, MOST_MIB = 180, 2048


def run(contender: str) -> dict:
    print(f"Running {contender}", file=sys.stderr)
    one_thread = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    command = [sys.executable, "-m", "benchmarks.contenders", contender]
    return json.loads(subprocess.check_output(command, env={**os.environ, **one_thread}))


def shortfalls(table: pd.DataFrame) -> list[str]:
    ours = table.drop(index=list(LEAST_LEAD), errors="ignore")
    within = (ours["cpu_sec"] < MOST_CPU_SEC) & (ours["peak_mib"] < MOST_MIB)
    lead = table["j1_lead"].reindex(list(LEAST_LEAD))
    return [*ours.index[~(within & ours["status"].str.startswith("pass"))]] + [
        f"the lead over {peer}" for peer, least in LEAST_LEAD.items() if lead[peer] < least
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--literal", action="store_true", help="add the literal J1: about an hour")
    parser.add_argument("--no-nutpie", action="store_true", help="leave out PyMC with nutpie")
    options = parser.parse_args()
    if not options.no_nutpie and not find_spec("nutpie"):
        parser.error("nutpie is not installed: pip install '.[bench]', or pass --no-nutpie")
    peers = ["nutpie"] * (not options.no_nutpie) + ["literal"] * options.literal
    table = pd.DataFrame(map(run, [*MODELS, *peers])).set_index("contender")
    table["ess_per_cpu_sec"] = table["least_ess"] / table["cpu_sec"]
    table["j1_lead"] = table.loc["j1", "ess_per_cpu_sec"] / table.loc[peers, "ess_per_cpu_sec"]
    print(table.drop(columns="means").round(3).to_string(na_rep=""))
    if missed := shortfalls(table):
        sys.exit(f"Short of its target: {', '.join(missed)}")


if __name__ == "__main__":
    main()
