"""What each feature costs through the command line, the UI's job and the notebook API.

Give it a year that `python -m benchmarks.pilot_year --keep DIR` has built. It works on a copy, to
which a late file, a release for the next year and a withdrawal come in turn.
"""

import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import typer
from dagster_graphql import DagsterGraphQLClient, DagsterGraphQLClientError

from benchmarks.cost import cost_of
from benchmarks.release_years import APPROVAL, FROZEN
from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.simulation.workspace import simulate_workspace
from rt_platform.workspace import Workspace

COMMAND = [sys.executable, "-m", "rt_platform"]
TERM, COHORT, CLOSED, NEXT = "2025-T4", "2025.year1", "2025-T1", "2026-T1"
POLL_SEC = 0.2
_NOTEBOOK = (
    "import sys, rt_platform.api as api; api.open_workspace(sys.argv[1]).table(*sys.argv[2:])"
)


@dataclass(frozen=True)
class Year:
    root: Path
    ui: DagsterGraphQLClient

    def command(self, name: str, *words: object) -> None:
        cost = cost_of(*COMMAND, *words, "-w", self.root)
        print(f"{name:<36}", *(f"{figure:10.1f}" for figure in cost.values()), flush=True)

    def feature(self, name: str, partition: str, *assets: str) -> None:
        """Build these assets anew by each way in, and read the last one's table."""
        self._forget(partition, assets)
        selection = [f"--select={asset}" for asset in assets]
        cost = cost_of(*COMMAND, "run", *selection, "--partition", partition, "-w", self.root)
        self._forget(partition, assets)
        by_ui = self._launch(partition, assets)
        read = cost_of(sys.executable, "-c", _NOTEBOOK, self.root, assets[-1], partition)
        figures = [*cost.values(), by_ui, read["seconds"]]
        print(f"{name:<36}", *(f"{figure:10.1f}" for figure in figures), flush=True)

    def _forget(self, partition: str, assets: tuple[str, ...]) -> None:
        workspace = Workspace(self.root)
        for asset in assets:
            shutil.rmtree(workspace.store.folder(asset, partition), ignore_errors=True)
        if "school_workbooks" in assets:
            shutil.rmtree(workspace.restricted / "school_lists")

    def _launch(self, partition: str, assets: tuple[str, ...]) -> float:
        """Seconds from the request to the run's end, with its time in the queue."""
        began, job = time.monotonic(), CATALOGUE.recipes[assets[0]].job
        tags = {"dagster/partition": partition}
        run = self.ui.submit_job_execution(job, tags=tags, asset_selection=assets)
        while (status := self.ui.get_run_status(run).value) != "SUCCESS":
            if status in ("FAILURE", "CANCELED"):
                sys.exit(f"The UI's run of {assets} failed.")
            time.sleep(POLL_SEC)
        return time.monotonic() - began


@contextmanager
def served(root: Path) -> Iterator[DagsterGraphQLClient]:
    """The workspace's UI, whose sensor waits a day for files to settle and so launches nothing."""
    policy = Workspace(root).policy_path
    policy.write_text(re.sub(r"(?m)^settle_sec = .*", "settle_sec = 86400", policy.read_text()))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*COMMAND, "ui", "-w", root, "--port", str(port)], **quiet) as ui:
        try:
            while ui.poll() is None:
                time.sleep(1)
                with suppress(OSError, DagsterGraphQLClientError):
                    socket.create_connection(("127.0.0.1", port)).close()
                    break
            yield DagsterGraphQLClient("127.0.0.1", port)
        finally:
            ui.terminate()


def deliver_late_school(root: Path) -> None:
    """The first school's rows again, as other children's."""
    first = min(root.glob(f"inbox/responses/{CLOSED}/*.csv"))
    rows = pd.read_csv(first, dtype="str", keep_default_na=False, nrows=100_000)
    rows = rows[rows["school_id"] == rows["school_id"].iloc[0]]
    late = rows.assign(student_id="L" + rows["student_id"], school_id="LATE")
    late.to_csv(first.with_name("late.csv"), index=False)


def deliver_next_term(root: Path) -> None:
    students = len(pd.read_csv(root / "truth/students.csv")) // 2
    with TemporaryDirectory() as folder:
        simulate_workspace(Path(folder), students, terms=[NEXT], outcomes=False)
        shutil.move(Path(folder, "inbox/responses", NEXT), root / "inbox/responses")


def time_features(year: Year) -> None:
    year.feature("Sound sittings and bands", TERM, "responses", "score_m0", "live_bands")
    year.feature("Lists and workbooks", TERM, "school_lists", "school_workbooks")
    year.feature("The schools' summary", TERM, "school_summary")
    year.feature("Growth", COHORT, "growth")
    year.feature("The screener's verdict", COHORT, "band_accuracy")
    year.feature("The gates of a release", COHORT, "risk_gates", "profile_gates")
    year.feature("The screener's report", "2025", "report_screener")
    year.feature("The report on data quality", "2025", "report_data_quality")


def time_commands(year: Year, child: str) -> None:
    year.command("status", "status")
    year.command("check", "check", min(year.root.glob(f"inbox/responses/{TERM}/*")))
    year.command("explain", "explain", child)
    year.command("history", "history", "school_lists")
    year.command("report --exact", "report", "--exact")
    year.command("export --by class_id", "export", "school_lists", "--by", "class_id")
    year.command("export --all", "export", "--all")
    year.command("export --all --to", "export", "--all", "--to", f"sqlite:///{year.root}.sqlite")


def time_events(year: Year, child: str) -> None:
    root = year.root
    year.command("close", "close", CLOSED)
    deliver_late_school(root)
    year.feature("A late file", CLOSED, "late_responses", "late_files", "late_bands")
    year.command("All that follows from it", "run")
    year.command("freeze", "freeze", "2025", "from-2025")
    year.command("close the year", "close", "2025")
    with ProcessPoolExecutor(1) as apart:  # or its memory would count as each command's
        apart.submit(deliver_next_term, root).result()
    with Workspace(root).policy_path.open("a") as policy:
        policy.write(f"{FROZEN}[release.screener_risk]\n{APPROVAL}")
    year.command("A released term, from its files", "run", "--select=school_workbooks")
    year.feature("The released bands", NEXT, "risk_release", "released_bands")
    (root / "inbox/withdrawn").mkdir(exist_ok=True)
    (root / "inbox/withdrawn/one.csv").write_text(f"student_id\n{child}\n")
    year.command("A withdrawal", "run", "--select=school_workbooks", "--partition", TERM)
    year.command("verify", "verify")


def main(built: Path) -> None:
    with TemporaryDirectory() as folder:
        root = shutil.copytree(built, Path(folder, "year"))
        child = pd.read_csv(root / "truth/students.csv", nrows=1)["student_id"][0]
        headings = ("seconds", "CPU", "peak MiB", "UI's job", "notebook")
        print(" " * 36, *(f"{heading:>10}" for heading in headings))
        with served(root) as ui:
            time_features(year := Year(root, ui))
            time_commands(year, child)
            time_events(year, child)


if __name__ == "__main__":
    typer.run(main)
