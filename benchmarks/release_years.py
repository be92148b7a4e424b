"""A board's decision with real fits: one simulated year's evidence, and the next year's lists.

`python -m benchmarks.release_years risk` releases the risk model from a pilot of 850 children in
each year level. `python -m benchmarks.release_years profiles` releases slow_accurate through J4,
from a year with heavy-tailed times, and asks for slow_low_accuracy too. Each drives the command
line, and exits with status 1 if the decision or its effect is not what it should be.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from rt_platform.achievement.tables import AT_RISK
from rt_platform.api import open_workspace
from rt_platform.simulation.students import SCHOOL_SIZE
from rt_platform.simulation.workspace import simulate_workspace
from rt_platform.workspace import Workspace

NEXT_YEAR = "next-year"
APPROVAL = 'approved_by = "Assessment board"\ndate = 2026-01-20\nfrom_term = "2026-T1"\n'
FROZEN = '\n[calibration.frozen]\n"2026" = "from-2025"\n'
# A label lasts only where a child answers enough items. docs/validation.md has the default world's.
HEAVY_TAILED = {"tail_df": 5, "speed_effect": 0.6, "speed_spread": 1.5, "time_allowed": 2.5}


def two_years(root: Path, students: int, later: int, **options: Any) -> dict[str, Any]:
    """Put 2025 in the inbox, and 2026 under NEXT_YEAR: other schools, who sit the same items."""
    policy = simulate_workspace(root, students + later, **options)
    last_school = f"SCH-{students // SCHOOL_SIZE:03d}"
    for path in sorted(root.glob("inbox/*/*/*.csv")):
        rows = pd.read_csv(path, dtype="str", keep_default_na=False)
        is_later = rows["school_id"] > last_school
        kind, period, name = path.parts[-3:]
        moved = root / NEXT_YEAR / kind / period.replace("2025", "2026") / name
        path.unlink()
        for place, own in {path: rows[~is_later], moved: rows[is_later]}.items():
            if len(own):
                place.parent.mkdir(parents=True, exist_ok=True)
                own.replace(r"-2025$", f"-{place.parent.name[:4]}", regex=True).to_csv(
                    place, index=False
                )
    return policy


def arrive(root: Path, *patterns: str) -> None:
    """Deliver some of next year's folders, such as responses/2026-T1."""
    for folder in (found for pattern in patterns for found in (root / NEXT_YEAR).glob(pattern)):
        folder.rename(root / "inbox" / folder.relative_to(root / NEXT_YEAR))


def _command(root: Path, *arguments: str, check: bool = True) -> int:
    command = [sys.executable, "-m", "rt_platform", *arguments, "-w", str(root)]
    return subprocess.run(command, check=check, stdout=sys.stderr).returncode


def _decide(root: Path, gates: str, *others: str) -> str:
    """Build and show one kind of gates, and freeze the year. Gives the policy so far."""
    _command(root, "run", *(f"--select={asset}" for asset in (gates, *others)))
    for row in open_workspace(root).table(gates).itertuples():
        print(
            f"{row.year_level}, {row.model}, {row.gate}: {row.status}. {row.evidence}", flush=True
        )
    _command(root, "freeze", "2025", "from-2025")
    arrive(root, "responses/*", "roster/*")
    return (root / "policy.toml").read_text() + FROZEN


def _lists_under(root: Path, policy: str) -> int:
    (root / "policy.toml").write_text(policy)
    return _command(root, "run", "--select=school_workbooks", check=False)


def risk(root: Path) -> bool:
    Workspace.create(root, two_years(root, 850, 1500))
    policy = _decide(root, "risk_gates")
    if _lists_under(root, f"{policy}[release.screener_risk]\n{APPROVAL}"):
        return False
    truth = pd.read_csv(root / "truth/outcomes.csv")
    listed = open_workspace(root).table("released_bands").merge(truth)
    flags = listed[["band_m0", "band"]].isin(AT_RISK)
    low, by = flags[listed["below_p25"]], [listed["year_level"], listed["term"]]
    print(flags.groupby(by).sum().join(low.groupby(by).mean().round(3).add_suffix(" found")))
    print(low.mean().round(3).to_dict())
    return low["band"].mean() - low["band_m0"].mean() >= 0.08


def profiles(root: Path) -> bool:
    terms = ["2025-T3", "2025-T4"]
    keys = two_years(root, 3000, 200, year_levels=["foundation"], terms=terms, **HEAVY_TAILED)
    keys["responses"]["rounding_confirmed"] = True
    keys["evidence"] = {
        "sign_off": {"profiles": {"name": "Assessment board", "date": "2026-01-20"}}
    }
    keys |= {"profiles": {"speeds_from": "j4"}, "calibration": {"max_persons": 1500}}
    Workspace.create(root, keys)
    policy = f"{_decide(root, 'profile_gates', 'screener_risk')}[release.profiles]\n{APPROVAL}"
    if _lists_under(root, f'{policy}labels = ["slow_accurate"]'):
        return False
    shown = open_workspace(root).table("school_lists")["profile"].value_counts()
    print(shown.to_dict())
    gates = (
        open_workspace(root).table("profile_gates", "2025").set_index(["model", "gate"])["status"]
    )
    is_refused = _lists_under(root, f'{policy}labels = ["slow_accurate", "slow_low_accuracy"]') == 1
    is_unstable = gates["slow_low_accuracy", "stability"] == "not_met"
    return list(shown.index) == ["slow_accurate"] and is_refused and is_unstable


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", choices=["risk", "profiles"])
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the workspace")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        sys.exit(
            not {"risk": risk, "profiles": profiles}[options.release](options.keep or Path(folder))
        )
