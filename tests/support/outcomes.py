"""Small outcome deliveries, and the outcome recipes run on them without a store."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.selection import restricted
from rt_platform.base.schema.frames import typed
from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.engine.graph.recipe import Recipe
from rt_platform.outcomes.evidence import student_evidence
from rt_platform.simulation import outcomes as simulated
from support.contract import judged

RECIPE = {name: r for name, r in CATALOGUE.recipes.items() if r.group == "outcomes"}
TABLE = CATALOGUE.tables
YEAR_LEVELS = {
    "foundation": {"aliases": ["F"], "pat_mean": 85.0, "pat_sd": 12.0},
    "year1": {"aliases": ["Year 1"], "pat_mean": 100.0, "pat_sd": 12.0},
}
PAT_HEADER = "student_id,school_id,year_level,pat_type,scale_score,percentile,se,tested_on"
RATINGS_HEADER = "student_id,school_id,year_level,rating"
ROSTER_HEADER = "student_id,school_id,year_level"
TRUE_PARAMETERS = {
    **{f"mu[{level}]": mean for level, (mean, _) in simulated.NORMS.items()},
    "sigma_eta": 12.0,
    "sigma_pat": simulated.SIGMA_PAT,
    "sigma_time": simulated.SIGMA_TIME,
    "delta[PAT Early Years]": simulated.DELTA[simulated.EARLY_YEARS],
    "delta[PAT type missing]": simulated.DELTA[simulated.UNTYPED],
    "lambda": simulated.LAMBDA,
    "alpha[year1]": simulated.ALPHA["year1"],
    **{f"tau[{k}]": tau for k, tau in enumerate(simulated.TAU, start=1)},
}


def policy_with(**outcomes):
    return Policy.model_validate({"year_levels": YEAR_LEVELS, "outcomes": outcomes})


def lines(*rows):
    return "\n".join(rows) + "\n"


def simulated_year(students, seed=1, schools=8, **options):
    """Outcomes for this many children in each year level."""
    rng = np.random.default_rng(seed)
    number = np.arange(2 * students)
    children = pd.DataFrame(
        {
            "student_id": [f"KID{n}X" for n in number],
            "school_id": [f"school{n}" for n in number % schools],
            "year_level": np.repeat(list(YEAR_LEVELS), students),
            "theta": rng.normal(size=len(number)),
            "speed": rng.normal(size=len(number)),
        }
    )
    return simulated.simulate_outcomes(children, rng, **options)


def evidence_of(pat, ratings):
    """`outcome_evidence` and its records, from tuples of (id, year level, type, score, se, days)
    and of (id, year level, rating), all in one school."""
    columns = ["student_id", "year_level", "pat_type", "scale_score", "se", "distance_days"]
    records = pd.DataFrame(pat, columns=columns).assign(school_id="school")
    records["carried_score"] = records["scale_score"]
    rated = pd.DataFrame(ratings, columns=["student_id", "year_level", "rating"])
    return student_evidence(records, rated.assign(school_id="school")), records


@dataclass
class Year:
    """One school year. Each build sees only the columns and policy keys that it declares."""

    folder: Path
    rules: Policy = field(default_factory=policy_with)
    gone: tuple = ()
    tables: dict = field(default_factory=dict)
    failed: dict = field(default_factory=dict)
    recipe: Recipe | None = None
    partition = Partition(Scope.YEAR, "2025", "2025")

    def deliver(self, **inputs):
        for kind, content in inputs.items():
            text = content if isinstance(content, str) else content.to_csv(index=False)
            (self.folder / f"{kind}.csv").write_text(text)
        return self

    def build(self, *assets):
        """Build the assets (default: all) and their upstream, up to the first rejection."""
        for name in assets or RECIPE:
            if name in self.tables or name not in RECIPE:
                continue
            self.build(*[read.asset for read in RECIPE[name].reads] or ["nothing"])
            self.recipe = RECIPE[name]
            blocked = any(check.blocking for check in self.failed.values())
            if not blocked and (self.files or not self.recipe.inbox):
                self._publish(self.recipe.build(self))
        return self

    def _publish(self, result):
        checks = judged(self.recipe, result, self.policy)
        self.failed |= {check.name: check for check in checks if not check.passed}
        if all(check.passed or not check.blocking for check in checks):
            for table in self.recipe.tables:
                self.tables[table.name] = result.conformed(table)
            for name, content in result.files.items():
                self.file(self.recipe.name, name).write_bytes(content)

    def __getitem__(self, name):
        return self.tables[name]

    @property
    def policy(self):
        return restricted(self.rules, self.recipe.policy)

    @property
    def files(self):
        paths = self.folder.glob(f"{self.recipe.inbox}.csv")
        return tuple(SourceFile(f"2025/{path.name}", path) for path in paths)

    @property
    def scratch(self):
        return self.folder

    def table(self, name):
        (columns,) = (list(read.columns) for read in self.recipe.reads if read.table == name)
        if name == "responses.students":
            return self.tables.get(name, pd.DataFrame(columns=[*columns, "term"], dtype="str"))
        absent = typed(TABLE[name], pd.DataFrame(columns=TABLE[name].column_names))
        rows = self.tables.get(name, absent)
        return rows[columns] if columns else rows

    def file(self, asset, name):
        return self.folder / f"{asset}.{name}"

    def absences(self, name):
        return []

    def withdrawn(self, ids):
        return ids.isin(self.gone)
