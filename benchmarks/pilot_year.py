"""The whole default graph on a simulated year of the pilot's size, and then a run with no work."""

import tempfile
from pathlib import Path

from benchmarks.scale import PILOT_STUDENTS
from benchmarks.stages import measure_run
from rt_platform.simulation.workspace import simulate_workspace
from rt_platform.workspace import Workspace


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.create(Path(folder), simulate_workspace(Path(folder), PILOT_STUDENTS))
        print(measure_run(workspace.root).sort_values("wall_sec", ascending=False).to_string())
        print(f"\nWith nothing to do:\n{measure_run(workspace.root).loc['all']}")


if __name__ == "__main__":
    main()
