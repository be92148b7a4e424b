"""The whole default graph on a multiple of a pilot's simulated year, then a run with no work."""

import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.scale import PILOT_STUDENTS
from benchmarks.stages import measure_run
from rt_platform.simulation.workspace import simulate_workspace
from rt_platform.workspace import Workspace

PILOT_WALL_SEC = 25 * 60
# At a hundred times the pilot.
MOST_WALL_SEC, MOST_GIB = 60 * 60, 6


def main(
    multiple: Annotated[int, typer.Argument()] = 1,
    keep: Annotated[Path | None, typer.Option(help="A new folder to leave the year in.")] = None,
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = keep or Path(folder)
        workspace = Workspace.create(root, simulate_workspace(root, multiple * PILOT_STUDENTS))
        stages = measure_run(workspace.root)
        print(stages.sort_values("wall_sec", ascending=False).to_string())
        print(f"\nWith nothing to do:\n{measure_run(workspace.root).loc['all']}")
    whole = stages.loc["all"]
    if multiple == 1 and whole["wall_sec"] > PILOT_WALL_SEC:
        sys.exit("The year took longer than its target.")
    if multiple <= 100 and (whole["wall_sec"] > MOST_WALL_SEC or whole["peak_gib"] > MOST_GIB):
        sys.exit("The year took too long or too much memory.")


if __name__ == "__main__":
    typer.run(main)
