"""One term of many schools' files, to their workbooks, beside a plain script."""

import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import pandas as pd
import typer

from benchmarks.cost import cost_of
from rt_platform.simulation.workspace import simulate_workspace
from rt_platform.workspace import Workspace

TERM = "2025-T3"
TIME_ALLOWED = 1.87  # times the usual limits: 40,000 children then give 1.85 million rows
RUN = [sys.executable, "-m", "rt_platform", "run", "--select", "school_workbooks", "-w"]


def write_term(root: Path, children: int, files: int) -> None:
    """A simulated term and its roster, dealt into so many schools, each with a file."""
    policy = simulate_workspace(
        root, children // 2, terms=[TERM], file_format="parquet", time_allowed=TIME_ALLOWED
    )
    Workspace.create(root, policy)
    inbox = root / "inbox"
    rows = pd.concat(map(pd.read_parquet, sorted(inbox.glob(f"responses/{TERM}/*"))))
    roster = pd.concat(map(pd.read_parquet, inbox.glob("roster/*/*")))
    shutil.rmtree(inbox)
    schools = roster["school_id"].astype("str").rank(method="dense")
    roster["school_id"] = (schools * files // (schools.max() + 1)).map("S{:04.0f}".format)
    school_of = roster.drop_duplicates("student_id").set_index("student_id")["school_id"]
    rows["school_id"] = rows["student_id"].astype("str").map(school_of)
    for folder in ("roster/2025", f"responses/{TERM}"):
        (inbox / folder).mkdir(parents=True)
    roster.to_csv(inbox / "roster/2025/roster.csv", index=False)
    for school, own in rows.groupby("school_id"):
        own.to_csv(inbox / f"responses/{TERM}/{school}.csv", index=False)
    print(
        f"{len(rows):,} rows of {len(roster):,} children in {rows['school_id'].nunique():,} files"
    )


def correct_one_child(file: Path) -> None:
    """The school's weakest child had every answer right after all, so their band moves."""
    rows = pd.read_csv(file, dtype=str)
    scores = rows["score"].astype(float)
    is_wrong = (rows["student_id"] == scores.groupby(rows["student_id"]).sum().idxmin()) & (
        scores == 0
    )
    rows.assign(score=rows["score"].mask(is_wrong, "1")).to_csv(file, index=False)


def workbooks(root: Path) -> set[int]:
    return {hash(path.read_bytes()) for path in root.glob("restricted/**/*.xlsx")}


def main(
    children: Annotated[int, typer.Argument(help="In both year levels together.")] = 40_000,
    files: Annotated[int, typer.Argument(help="One for each school.")] = 600,
) -> None:
    with TemporaryDirectory() as folder:
        many, one = Path(folder, "many"), Path(folder, "one")
        with ProcessPoolExecutor(1) as apart:  # or its memory would count as each command's
            apart.submit(write_term, many, children, files).result()
        first, *others = sorted(shutil.copytree(many, one).glob(f"inbox/responses/{TERM}/*"))
        with first.open("a") as joined:
            for other in others:
                joined.write(other.read_text().partition("\n")[2])
                other.unlink()
        costs = {
            "the plain script": cost_of(
                sys.executable, Path(__file__).with_name("plain_script.py"), many
            ),
            "rt-platform": cost_of(*RUN, many),
            "the same rows in one file": cost_of(*RUN, one),
        }
        correct_one_child(min(many.glob(f"inbox/responses/{TERM}/*")))
        before = workbooks(many)
        costs["one school's correction"] = cost_of(*RUN, many)
        print(f"The correction changed {len(workbooks(many) - before)} of {len(before)} workbooks")
    print(pd.DataFrame(costs).T.round(1))


if __name__ == "__main__":
    typer.run(main)
