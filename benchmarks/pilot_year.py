"""The whole default graph on a simulated year of the pilot's size, and then a run with no work."""

import sys
import tempfile
from pathlib import Path

from benchmarks.scale import PILOT_STUDENTS
from benchmarks.stages import measure_run
from rt_platform.simulation.workspace import simulate_workspace
from rt_platform.workspace import Workspace

MOST_WALL_SEC = 25 * 60


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.create(Path(folder), simulate_workspace(Path(folder), PILOT_STUDENTS))
        stages = measure_run(workspace.root)
        print(stages.sort_values("wall_sec", ascending=False).to_string())
        print(f"\nWith nothing to do:\n{measure_run(workspace.root).loc['all']}")
    if stages.loc["all", "wall_sec"] > MOST_WALL_SEC:
        sys.exit("The year took longer than its target.")


if __name__ == "__main__":
    main()
