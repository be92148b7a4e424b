"""How well profiles, response states and number-line styles find the children planted for them.

Run as `python -m benchmarks.profile_recovery`. It fits T1c once for each year level.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from scipy.special import expit

from rt_platform.analysis.profiles.wording import ADVERSE
from rt_platform.api import open_workspace
from rt_platform.simulation.sittings import CHANCE, GUESSED_SHARE
from rt_platform.simulation.workspace import simulate_workspace
from rt_platform.workspace import Workspace

KEY = ["student_id", "term", "family"]
PLANTED_FOR = {
    "rapid_guesser": "rapid_risk",
    "slow_accurate": "slow_accurate",
    "interrupted": "completion_constrained",
}


def table(root: Path, name: str) -> pd.DataFrame:
    rows = open_workspace(root).table(name)
    return rows.astype(dict.fromkeys(rows.select_dtypes("category"), "str"))


def truth(root: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(root / "truth" / f"{name}.csv")


def labelled_children(root: Path) -> pd.DataFrame:
    """A row for each label, with the audit cohorts and the child's true kind and accuracy."""
    kinds = truth(root, "students")[["student_id", "kind"]]
    rows = (
        table(root, "rapid_flags")[[*KEY, "year_level", "item_id"]]
        .merge(truth(root, "items")[["year_level", "item_id", "b"]])
        .merge(truth(root, "persons").query("trait == 'theta'"))
        .merge(kinds)
    )
    guessed = GUESSED_SHARE * (rows["kind"] == "rapid_guesser")
    rows["true_accuracy"] = guessed * CHANCE + (1 - guessed) * expit(rows["value"] - rows["b"])
    return (
        table(root, "profiles")[[*KEY, "profile", "reason"]]
        .merge(table(root, "audit_cohorts"), on=KEY)
        .merge(rows.groupby([*KEY, "kind"], as_index=False)["true_accuracy"].mean())
    )


def wrongly_adverse(labels: pd.DataFrame) -> pd.DataFrame:
    """Holders of each adverse label whose true accuracy is high, and those spared the label."""
    spared = labels["reason"].str.endswith("uncertain")
    concerned = labels[labels["profile"].isin(ADVERSE) | spared]
    high = (concerned["true_accuracy"] >= 0.8).groupby(concerned["reason"])
    return pd.DataFrame({"children": high.size(), "truly high %": 100 * high.mean()})


def stops(root: Path) -> pd.DataFrame:
    """The states given to early stoppers, and to the slowest fifth of those who timed out."""
    sat = table(root, "response_states").merge(
        truth(root, "sittings"), on=["student_id", "term", "probe"], suffixes=("", "_true")
    )
    stopped, out = (sat["state_true"] == state for state in ("stopped_early", "timed_out"))
    fewest = sat["n_reached"].where(out).groupby(sat["probe"]).transform("quantile", 0.2)
    kinds = {
        "stopped before half the limit": stopped & (sat["seconds"] < sat["time_limit_sec"] / 2),
        "stopped at any time": stopped,
        "slow, and used all their time": out & (sat["n_reached"] <= fewest),
        "used all their time": out,
    }
    return pd.DataFrame(
        {kind: sat.loc[rows, "state"].value_counts() for kind, rows in kinds.items()}
    ).T


def styles(root: Path) -> pd.DataFrame:
    planted = truth(root, "students")[["student_id", "number_line_style"]]
    both = table(root, "number_line_style").merge(planted)
    return pd.crosstab(both["number_line_style"], both["style"])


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
        root = Path(folder)
        policy = simulate_workspace(root, options.students, options.seed, outcomes=False)
        Workspace.create(root, policy)
        command = [sys.executable, "-m", "rt_platform", "run", "-w", folder]
        selected = ["--select", "profiles", "--select", "number_line_style"]
        subprocess.run([*command, *selected], check=True, stdout=sys.stderr)
        labels = labelled_children(root)
        shares = 100 * pd.crosstab(labels["profile"], labels["kind"], normalize="columns")
        for found in (recovery(labels), shares, wrongly_adverse(labels), stops(root), styles(root)):
            print(found.round(2).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
