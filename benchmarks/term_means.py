"""Whether J1 recovers growth over a simulated year whose probes change, and what one mean costs.

Each figure is an error against the truth of the same children or items.
"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import pandas as pd
import typer

from benchmarks.scale import PILOT_STUDENTS
from rt_platform.api import open_workspace
from rt_platform.base.policy.model import Policy
from rt_platform.cli.app import app
from rt_platform.models import MODELS, THETA
from rt_platform.sampling.terms import term_groups
from rt_platform.simulation.school_days import ORDINARY
from rt_platform.simulation.workspace import simulate_workspace
from rt_platform.speed.fitting import fit_model, score_frozen
from rt_platform.workspace import Workspace

LOGITS_WITHIN, SPEEDS_WITHIN = 0.08, 0.03
WELL_MEASURED = 100  # rows of an item


def growth_errors(persons: pd.DataFrame, truth: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """By trait, from the first term scored to the last among children scored in every term."""
    both = persons[persons["n_rows"] > 0].merge(truth, on=["student_id", "term", "trait"])
    found = {}
    for trait, own in both.groupby("trait", observed=True):
        in_every_term = own.groupby("student_id")["term"].transform("size") == own["term"].nunique()
        means = own[in_every_term].groupby("term", observed=True)[["mean", "value"]].mean()
        estimated, true = means.iloc[-1] - means.iloc[0]
        sat = rows if trait == THETA else rows[rows["family"] == trait]
        linked = len(means) > 1 and len(term_groups(sat[sat["term"].isin(means.index)])) == 1
        found[trait] = {"true": true, "error": estimated - true, "linked": linked}
    return pd.DataFrame.from_dict(found, orient="index")


def item_errors(items: pd.DataFrame, truth: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """By probe, the mean error of its well-measured items, about that of all of them."""
    key = ["probe", "item_id"]
    counts = rows.groupby(key, observed=True).size().reset_index(name="n")
    both = items.merge(truth.melt(key, ["b", "beta"], "parameter")).merge(counts)
    both = both[both["n"] >= WELL_MEASURED]
    error = both["mean"] - both["value"]
    error -= error.groupby(both["parameter"]).transform("mean")
    return error.groupby([both["probe"], both["parameter"]]).mean().unstack()


def report(rows: pd.DataFrame, truth: Path) -> bool:
    persons, items = (pd.read_csv(truth / f"{name}.csv") for name in ("persons", "items"))
    items, j1 = items[items["year_level"] == rows["year_level"].iloc[0]], MODELS["j1"]
    printed = Policy.model_validate({"priors": {"term_means": False}})
    fits = {"term means": fit_model(j1, rows), "printed": fit_model(j1, rows, printed)}
    first = fit_model(j1, rows[rows["term"] == min(rows["term"])])
    scored = {name: fit.persons for name, fit in fits.items()}
    scored["frozen"] = score_frozen(rows, Policy().priors, first.draws, first.persons, []).persons
    growth = pd.concat({name: growth_errors(p, persons, rows) for name, p in scored.items()})
    of_items = {name: item_errors(fit.items, items, rows) for name, fit in fits.items()}
    print(growth.round(3), pd.concat(of_items, axis="columns").round(3), sep="\n\n")
    judged = growth.drop(index="printed").query("linked")
    limits = [LOGITS_WITHIN if trait == THETA else SPEEDS_WITHIN for _, trait in judged.index]
    return bool((judged["error"].abs() <= limits).all())


def main(
    year_level: Annotated[str, typer.Argument()] = "year1",
    seed: int = 1,
    arithmetic_everywhere: bool = False,
) -> None:
    days = replace(ORDINARY, arithmetic_in_abler_schools=not arithmetic_everywhere)
    with TemporaryDirectory() as name:
        root = Path(name)
        keys = simulate_workspace(
            root, PILOT_STUDENTS, seed, year_levels=[year_level], outcomes=False, days=days
        )
        Workspace.create(root, keys)
        app(["run", "-w", name, "--select", "rounding_bounds"], standalone_mode=False)
        if not report(open_workspace(root).table("rounding_bounds"), root / "truth"):
            sys.exit("Growth between linked terms is short of its target.")


if __name__ == "__main__":
    typer.run(main)
