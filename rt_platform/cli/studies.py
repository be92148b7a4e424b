"""Simulation studies, which need no workspace."""

from pathlib import Path
from typing import Annotated

import typer


def not_reached(
    replications: Annotated[int, typer.Option(min=1, help="Data sets per condition.")] = 100,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder.")] = Path(
        "not-reached-study"
    ),
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same tables.")] = 1,
) -> None:
    """Simulate how far each treatment of not-reached items biases ability."""
    from rt_platform.achievement.not_reached.study import run_study

    for path in run_study(replications, out, seed):
        typer.echo(path)
