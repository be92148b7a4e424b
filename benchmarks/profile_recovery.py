"""How well each profile finds the simulated children who were planted for it.

Run as `python -m benchmarks.profile_recovery`. It fits T1c once for each year level.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from rt_platform.analysis.profiles.wording import ADVERSE
from rt_platform.simulation.workspace import simulate_workspace
from rt_platform.workspace import Workspace

PLANTED_FOR = {
    "rapid_guesser": "rapid_risk",
    "slow_accurate": "slow_accurate",
    "interrupted": "completion_constrained",
}


def labelled_children(root: Path, students: int, seed: int) -> pd.DataFrame:
    """A row for each label, with the audit cohorts and the child's true kind."""
    Workspace.create(root, simulate_workspace(root, students, seed, outcomes=False))
    _command(root, "run", "--select", "profiles")
    for table in ("profiles", "audit_cohorts"):
        _command(root, "export", table, "--out", str(root / f"{table}.csv"))
    key = ["student_id", "term", "family"]
    return (
        pd.read_csv(root / "profiles.csv", usecols=[*key, "profile"])
        .merge(pd.read_csv(root / "audit_cohorts.csv"), on=key)
        .merge(pd.read_csv(root / "truth/students.csv", usecols=["student_id", "kind"]))
    )


def _command(root: Path, name: str, *arguments: str) -> None:
    command = [sys.executable, "-m", "rt_platform", name, "-w", str(root), *arguments]
    subprocess.run(command, check=True, stdout=sys.stderr)


def recovery(labels: pd.DataFrame) -> pd.DataFrame:
    rules = {profile: (kind, labels["profile"] == profile) for kind, profile in PLANTED_FOR.items()}
    rules["rapid_risk, legacy flag"] = ("rapid_guesser", labels["rapid_risk_legacy"])
    rows = {}
    for name, (kind, given) in rules.items():
        planted = labels["kind"] == kind
        rows[name] = {
            "planted": planted.sum(),
            "found %": 100 * given[planted].mean(),
            "others": (~planted).sum(),
            "false positive %": 100 * given[~planted].mean(),
            "precision %": 100 * planted[given].mean(),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=850, help="in each year level")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        labels = labelled_children(Path(folder), options.students, options.seed)
    print(recovery(labels).round(2).to_string(), end="\n\n")
    shares = 100 * pd.crosstab(labels["profile"], labels["kind"], normalize="columns")
    print(shares.round(1).to_string(), end="\n\n")
    harmed = labels["high_accuracy"] & labels["profile"].isin(ADVERSE)
    print(f"Adverse labels with high accuracy: {harmed.sum()} of {labels['high_accuracy'].sum()}")


if __name__ == "__main__":
    main()
