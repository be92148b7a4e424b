"""A year whose evidence supports the risk model, frozen, and a next year that waits for lists."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from rt_platform.analysis.evidence.verdict import met_if
from rt_platform.analysis.profiles.wording import LABELS
from rt_platform.analysis.release.gates import gate_rows, profile_rules
from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.result import Result
from rt_platform.engine.graph import pinning
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.recipe import Read
from rt_platform.expectations.validation import validate
from support.direct import Direct, catalogue_of
from support.sampling import SHORT_FITS

_YEARS = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/release_years.py"))
arrive = _YEARS["arrive"]
T1, T3 = "2026-T1", "2026-T3"
RISK = {"from_term": T1, "approved_by": "Assessment board", "date": "2026-01-20"}
PROFILES = RISK | {"labels": ["slow_accurate"]}
VOUCHED = {
    "responses.rounding_confirmed": True,
    "evidence.sign_off.profiles": {"name": "Assessment board", "date": "2026-01-20"},
}


def two_years(root):
    options = {"terms": ["2025-T1", "2025-T3"], "outcome_options": {"pat_school_share": 1}}
    policy = _YEARS["two_years"](root, 250, 150, year_levels=["foundation"], **options)
    return Direct.empty(root, policy)


def _mean_log_times(inputs):
    rows = inputs.table("clean_rt_rows")
    speeds = (-np.log(rows["rt_sec"])).groupby([rows[k] for k in ("student_id", "term", "family")])
    persons = speeds.mean().rename_axis(index={"family": "trait"}).reset_index(name="mean")
    persons = persons.assign(fit_status="pass").reindex(columns=_PERSONS.column_names)
    return Result({_PERSONS.name: persons.fillna({"n_rows": 1})})


def _only_slow_low_accuracy_is_unstable(inputs):
    rows = pd.concat(
        gate_rows(label, {"stability": met_if(label != "slow_low_accuracy", "Its kappa is 0.1.")})
        for label in LABELS
    )
    return Result({"profile_gates": rows.assign(rules=profile_rules(inputs.policy))})


_PERSONS = CATALOGUE.tables["fit_t1c.persons"]


def _catalogue():
    """The real assets, but for stand-ins for T1c and for the profiles' evidence."""
    released = Policy.model_validate({"release": {"screener_risk": RISK, "profiles": PROFILES}})
    assets = catalogue_of("school_workbooks", "release_review", policy=released).recipes
    reads = (Read("clean_rt_rows"),)
    assets["fit_t1c"] = replace(
        assets["fit_t1c"], tables=(_PERSONS,), build=_mean_log_times, reads=reads, program=None
    )
    assets["profile_gates"] = replace(
        assets["profile_gates"], build=_only_slow_low_accuracy_is_unstable, reads=reads
    )
    return Catalogue(
        *(
            recipe
            for name, recipe in assets.items()
            if not name.endswith(("_checks_t1c", "_sensitivity_t1c"))
        )
    )


ASSETS = _catalogue()


def judge_releases(recipe, *others):
    is_judged = recipe.group == "release" or recipe.name == "clean_rt_rows"
    return validate(recipe, *others) if is_judged else []


def decided(root):
    site = Direct(two_years(root).root, ASSETS)
    for key, value in (VOUCHED | SHORT_FITS).items():
        site.change_policy(key, value)
    site.settle(judge_releases)
    pinning.freeze(site.workspace, ASSETS, "2025", "pilot")
    site.close("2025")
    site.change_policy("calibration.frozen", {"2026": "pilot"})
    arrive(root, "responses/*", "roster/*")
    site.settle(judge_releases)
