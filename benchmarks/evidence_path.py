"""Whether the evidence gates can all be met, and whether unfair bands trip theirs.

`python -m benchmarks.evidence_path` simulates a year in which speed does add to attainment, with
rounding confirmed and every model signed off. It exits with status 1 unless some model meets every
gate. With `--slower-devices 1.3` it fits A2 alone, and exits so unless `live_bands` is `not_met`.

`run --select evidence_gates` would fit every model, so the gates are built here from the few that
are needed.
"""

import argparse
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from rt_platform.api import open_workspace
from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.evidence import evidence_gates
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.frames import typed
from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.engine.graph.loader import no_rows
from rt_platform.engine.graph.recipe import Absence
from rt_platform.errors import NotCurrentError
from rt_platform.simulation.workspace import simulate_workspace
from rt_platform.workspace import Workspace

FOR_THE_BANDS = ("live_bands", "fit_a2")
FITTED_PERSONS = 2000  # everyone else is scored; only fairness needs them all
SIGN_OFF = {"name": "Simulated board", "date": "2025-11-30"}


@dataclass
class Built:
    """The gates' inputs, where an asset that has not been built is absent."""

    root: Path
    partition = Partition(Scope.COHORT, "2025.foundation", "2025")

    @property
    def policy(self) -> Policy:
        return Workspace.open(self.root).read_policy()

    def table(self, name: str) -> pd.DataFrame:
        try:
            return open_workspace(self.root).table(name)
        except NotCurrentError:
            table = CATALOGUE.tables[name]
            return typed(table, no_rows(CATALOGUE, table).to_pandas())

    def absences(self, name: str) -> list[Absence]:
        return []


def gates(root: Path, options: argparse.Namespace) -> pd.DataFrame:
    models = options.models if options.slower_devices == 1 else []
    keys = simulate_workspace(
        root,
        options.students,
        options.seed,
        year_levels=["foundation"],
        terms=["2025-T3", "2025-T4"],
        file_format="parquet",
        speed_effect=0.6,
        harder=options.harder,
        slower_devices=options.slower_devices,
    )
    keys["responses"]["rounding_confirmed"] = True
    keys["calibration"] = {"max_persons": FITTED_PERSONS}
    if not (root / "policy.toml").exists():
        Workspace.create(root, keys | {"evidence": {"sign_off": dict.fromkeys(models, SIGN_OFF)}})
    checks = [f"{c}_{m}" for m in models for c in ("predictive_checks", "prior_sensitivity")]
    assets = [*FOR_THE_BANDS, *checks, *(["profiles", "outcome_pack_b"] if models else [])]
    command = [sys.executable, "-m", "rt_platform", "run", "-w", str(root)]
    subprocess.run([*command, *(f"--select={a}" for a in assets)], check=True, stdout=sys.stderr)
    made = evidence_gates.build(Built(root)).tables  # type: ignore[arg-type]
    for name in ("evidence_gates.band_fairness", "evidence_gates.fairness"):
        print(made[name].query("grouping != 'school_id'").round(3).to_string(index=False))
    found = made["evidence_gates"]
    return found[found["model"].isin([*models, "live_bands"])]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--harder", type=float, default=2.0, help="logits added to every item")
    parser.add_argument("--slower-devices", type=float, default=1.0)
    parser.add_argument("--models", nargs="*", default=["t1c", "j4"])
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the workspace")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        found = gates(options.keep or Path(folder), options)
    for row in found.itertuples():
        print(f"{row.model}, {row.gate}: {row.status}. {row.evidence}")
    statuses = found.groupby("model")["status"].agg(set)
    if options.slower_devices != 1:
        return int(statuses["live_bands"] != {"not_met"})
    return int({"met"} not in statuses.drop("live_bands").tolist())


if __name__ == "__main__":
    sys.exit(main())
