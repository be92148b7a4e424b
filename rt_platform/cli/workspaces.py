"""Commands that make a workspace."""

import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any

import typer

from rt_platform.cli.running import run
from rt_platform.errors import PlatformError

SIMULATED_STUDENTS = 150
# A page compares rates only among 50 children, so each year level needs that many below P25 by PAT.
DEMO_STUDENTS = 400
DEMO_OUTCOMES = {"pat_school_share": 0.85, "sitting_share": 0.95, "lowest_threshold": -3.5}
DEMO_POLICY = {"calibration": {"max_persons": 400}}  # so that the fits stay quick
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder for the workspace.")]


def init(folder: Folder) -> None:
    """Make an empty workspace, with every default written out in its policy."""
    from rt_platform.workspace import Workspace

    workspace = Workspace.create(folder)
    typer.echo(f"Made {workspace.root}. Check its policy.toml, put a term's export in a folder")
    typer.echo(f"such as inbox/responses/2025-T3/, and run: rt-platform run -w {_quoted(folder)}")


def simulate(
    folder: Folder,
    students: Annotated[
        int, typer.Option(min=10, help="Students per year level.")
    ] = SIMULATED_STUDENTS,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same year.")] = 1,
) -> None:
    """Make a workspace with a simulated school year, and the true values beside it."""
    _simulate(folder, students, seed, {})


def _simulate(
    folder: Path, students: int, seed: int, settings: dict[str, Any], **outcome_options: float
) -> None:
    from rt_platform.simulation.workspace import simulate_workspace
    from rt_platform.workspace import Workspace

    folder = folder.expanduser()
    if folder.exists() and any(folder.iterdir()):
        raise PlatformError(f"{folder} is not empty. Simulated data goes in a new folder.")
    policy = simulate_workspace(folder, students, seed, outcome_options=outcome_options)
    Workspace.create(folder, policy | settings)
    typer.echo(f"Simulated {students} students per year level in {folder}; the truth is in truth/.")


def demo(folder: Folder = Path("demo")) -> None:
    """Simulate a school year and build everything from it."""
    from rt_platform.assets.catalogue import CATALOGUE
    from rt_platform.sampling.program import compiled
    from rt_platform.workspace import Workspace

    workspace = Workspace(folder.expanduser())
    if not (workspace.policy_path.exists() and workspace.read_policy().simulated):
        _simulate(folder, DEMO_STUDENTS, 1, DEMO_POLICY, **DEMO_OUTCOMES)
    # The demo needs every Stan program, so they compile while the terms are read. A failure here
    # comes again, with its message, in the fit that needs the program.
    programs = dict.fromkeys(r.program for r in CATALOGUE.recipes.values() if r.program)
    with ThreadPoolExecutor(2) as compilers:  # each takes about 2 GB
        compilers.map(compiled, programs)
        run(workspace=folder)
    typer.echo(f"The reports: {workspace.reports / 'index.html'}")
    typer.echo(f"The Dagster UI: rt-platform ui -w {_quoted(folder)}")


def _quoted(folder: Path) -> str:
    return shlex.quote(str(folder))
