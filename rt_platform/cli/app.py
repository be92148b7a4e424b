"""The table of commands, and how their progress and errors reach the terminal."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from rt_platform.base.process import reuse_freed_memory
from rt_platform.cli import (
    auditing,
    checking,
    closing,
    fetching,
    reporting,
    results,
    running,
    serving,
    studies,
    suites,
    workspaces,
)
from rt_platform.errors import PlatformError

app = typer.Typer(
    help="Response-time models, guarded profiles and outcome packs from a numeracy screener.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


class _Progress(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        typer.echo(record.getMessage(), err=True)


def _for_the_terminal(command: Callable[..., None]) -> Callable[..., None]:
    """Progress goes to standard error, and a refusal is a message with status 1."""

    @wraps(command)
    def wrapped(**arguments: Any) -> None:
        log, progress = logging.getLogger("rt_platform"), _Progress()
        log.setLevel(logging.INFO)
        log.propagate = False
        log.addHandler(progress)
        try:
            command(**arguments)
        except BrokenPipeError:
            raise  # the reader, such as `head`, has had enough; Typer ends quietly
        except (PlatformError, OSError) as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(1) from None
        finally:
            log.removeHandler(progress)

    return wrapped


_COMMANDS: dict[str, tuple[Callable[..., None], ...]] = {
    "Start": (
        workspaces.init,
        workspaces.simulate,
        workspaces.demo,
        checking.check,
        fetching.fetch,
    ),
    "Build": (running.run, serving.ui, serving.worker, serving.cluster),
    "Read": (results.status, results.tables, results.export, reporting.report),
    "Audit": (
        auditing.explain,
        auditing.history,
        auditing.diff,
        auditing.audit,
        auditing.locate,
        auditing.verify,
        suites.suites,
    ),
    "Keep": (closing.close, closing.reopen, closing.freeze, closing.reinstate, closing.prune),
}
for _panel, _commands in _COMMANDS.items():
    for _command in _commands:
        app.command(rich_help_panel=_panel)(_for_the_terminal(_command))

_study = typer.Typer(help="Run a simulation study.", no_args_is_help=True)
_study.command()(_for_the_terminal(studies.not_reached))
app.add_typer(_study, name="study", rich_help_panel="Study")


def main() -> None:
    if sys.platform == "win32":
        sys.exit("rt-platform does not run on Windows itself. Install it in WSL, and run it there.")
    # Arrays here are small or memory-bound, and the samplers want every core.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    reuse_freed_memory()
    # Dagster and GX keep a million objects alive, which the default would rescan all the time.
    gc.set_threshold(50_000, 20, 20)
    atexit.register(gc.freeze)  # or Python would walk them all once more, only to exit
    sys.exit(app(prog_name="rt-platform"))
