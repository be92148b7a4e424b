"""Raw CSV files to J1 scores and live bands, for one year level at multiples of the pilot."""

import sys
import tempfile
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from benchmarks.stages import measure_run
from rt_platform.simulation.workspace import simulate_workspace
from rt_platform.workspace import Workspace

# In three terms, less absences, this many students make 2,550 person-administrations.
PILOT_STUDENTS = 870
ASSETS = ("fit_j1", "live_bands", "rapid_flags")
MOST_WALL_SEC, MOST_GIB = 30 * 60, 4
# One timing of a stage that grows in step with its input can be this much out.
TIMING_NOISE = 1.2


def measure(multiple: int) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as name:
        folder, students = Path(name), multiple * PILOT_STUDENTS
        policy = simulate_workspace(folder, students, year_levels=("year1",), outcomes=False)
        workspace = Workspace.create(folder, policy)
        stages = measure_run(workspace.root, *ASSETS)
        rows = {
            asset: sum(
                version.receipt.rows(asset)
                for term in workspace.inbox.periods("responses")
                if (version := workspace.store.last_published(asset, term))
            )
            for asset in ("responses", "clean_rt_rows", "live_bands")
        }
    print(f"\n{multiple} times the pilot. Rows: {rows}\n{stages.to_string()}", flush=True)
    return stages


def shortfalls(runs: dict[int, pd.DataFrame]) -> list[str]:
    missed = []
    for smaller, larger in pairwise(sorted(runs)):
        growth = (runs[larger] / runs[smaller])[["cpu_sec", "peak_gib"]].max(axis="columns")
        steep = growth.index[growth > TIMING_NOISE * larger / smaller]
        missed += [f"{stage} outgrows its input at {larger} times" for stage in steep]
    for multiple, stages in runs.items():
        whole = stages.loc["all"]
        if multiple <= 100 and (whole["wall_sec"] > MOST_WALL_SEC or whole["peak_gib"] > MOST_GIB):
            missed.append(f"{multiple} times takes too long or too much memory")
    return missed


def main(multiples: Annotated[list[int] | None, typer.Argument()] = None) -> None:
    runs = {multiple: measure(multiple) for multiple in multiples or (1, 10, 100)}
    if missed := shortfalls(runs):
        sys.exit(f"Short of its target: {'; '.join(missed)}.")


if __name__ == "__main__":
    typer.run(main)
