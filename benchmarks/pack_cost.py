"""CPU time and memory of the outcome assets, from raw files to the benchmark.

`python -m benchmarks.pack_cost [--scale 100]`
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tomli_w

from benchmarks.cost import measured
from benchmarks.pack_years import PILOT_STUDENTS, POLICY, simulated_year
from rt_platform.outcomes.model import PROGRAM
from rt_platform.sampling.program import compiled
from rt_platform.workspace import Workspace

PAT_SCHOOL_SHARE = 0.23  # one child in five has PAT, as in the pilot
STAGES = {
    "inputs and eligibility": ["outcome_eligibility"],
    "both fits": ["fit_pack_a", "fit_pack_b"],
    "scoring both packs": ["outcome_pack_a", "outcome_pack_b"],
    "comparison and benchmark": ["pack_comparison", "anchor_benchmark"],
}


def write_workspace(root: Path, students: int) -> None:
    Workspace.create(root)
    (root / "policy.toml").write_text(tomli_w.dumps(POLICY))
    year = simulated_year(students, np.random.default_rng(1), PAT_SCHOOL_SHARE)
    for kind, rows in {"pat": year.pat, "ratings": year.ratings, "roster": year.roster}.items():
        folder = root / "inbox" / kind / "2025"
        folder.mkdir(parents=True)
        rows.to_csv(folder / f"{kind}.csv", index=False)


def command(root: Path, name: str, *arguments: str) -> str:
    program = Path(sys.executable).with_name("rt-platform")
    line = [str(program), name, "-w", str(root), *arguments]
    return subprocess.run(line, check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=1, help="times the pilot's size")
    scale = parser.parse_args().scale
    compiled(PROGRAM)
    with TemporaryDirectory() as folder:
        root = Path(folder) / "workspace"
        write_workspace(root, scale * PILOT_STUDENTS)
        for stage, assets in STAGES.items():
            with measured() as cost:
                command(root, "run", *(f"--select={asset}" for asset in assets))
            print(f"{stage}: {cost.cpu_sec:.0f} CPU-s, {cost.peak_mib:.0f} MiB", flush=True)
        for fit in STAGES["both fits"]:
            for part in ("sample", "diagnostics"):
                print(command(root, "export", f"{fit}.{part}"))


if __name__ == "__main__":
    main()
