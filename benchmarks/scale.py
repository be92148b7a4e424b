"""Raw CSV files to J1 scores and live bands, for one year level at multiples of the pilot."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.stages import measure_run
from rt_platform.simulation.workspace import simulate_workspace
from rt_platform.workspace import Workspace

# In three terms, less absences, this many students make 2,550 person-administrations.
PILOT_STUDENTS = 870
ASSETS = ("fit_j1", "live_bands", "rapid_flags")


def main(multiples: Annotated[list[int] | None, typer.Argument()] = None) -> None:
    for multiple in multiples or (1, 10, 100):
        with tempfile.TemporaryDirectory() as folder:
            students = multiple * PILOT_STUDENTS
            policy = simulate_workspace(
                Path(folder), students, year_levels=("year1",), outcomes=False
            )
            workspace = Workspace.create(Path(folder), policy)
            stages = measure_run(workspace.root, *ASSETS)
            rows = {
                asset: sum(
                    version.receipt.rows(asset)
                    for term in workspace.inbox.periods("responses")
                    if (version := workspace.store.last_published(asset, term))
                )
                for asset in ("responses", "clean_rt_rows", "live_bands")
            }
        print(f"\n{multiple} times the pilot. Rows: {rows}\n{stages}", flush=True)


if __name__ == "__main__":
    typer.run(main)
