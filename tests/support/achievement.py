"""Responses written by hand or simulated from A2, and recipes run on them without a store."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.selection import restricted
from rt_platform.base.schema.frames import typed
from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.contract.tables import RESPONSES
from rt_platform.expectations.validation import validate

TERM = "2025-T3"


def sitting(student, probe, scores, **columns):
    """One child's rows in one probe, in order. None is a blank row."""
    position = np.arange(1, len(scores) + 1)
    return pd.DataFrame(
        {
            "student_id": student,
            "probe": probe,
            "item_id": [f"q{number:02d}" for number in position],
            "position": position,
            "score": np.array(scores, dtype=float),
        }
    ).assign(**columns)


def responses(*sittings):
    """The `responses` table as a build sees it, with defaults for what the rows leave out."""
    rows = pd.concat(sittings, ignore_index=True)
    defaults = {
        "term": TERM,
        "year_level": "foundation",
        "school_id": "SCH-1",
        "is_attempted": rows["score"].notna(),
        "is_practice": False,
    }
    for name, default in defaults.items():
        rows[name] = rows[name].fillna(default) if name in rows else default
    return typed(RESPONSES, rows.assign(**{n: rows.get(n) for n in ("skipped_as", "position")}))


def simulate_a2(persons, testlet_sd, items=8, sd_person=1.2, seed=1, line_slope=1):
    """Responses from A2 itself, with not-reached and omitted items; and the true θ and b."""
    rng = np.random.default_rng(seed)
    theta = pd.Series(rng.normal(0, sd_person, persons), _ids(persons))
    sittings, difficulties = [], {}
    for probe, sd in testlet_sd.items():
        difficulties[probe] = _difficulties(rng, items)
        sittings.append(_sat(rng, theta, probe, sd, difficulties[probe], line_slope))
    return responses(*sittings), theta, pd.concat(difficulties)


def simulate_terms(persons, terms, items=8, testlet_sd=0.4, seed=1, line_slope=1):
    """The same over terms, each given as its mean and its probes. θ is by child and term."""
    rng = np.random.default_rng(seed)
    sittings, theta, difficulties = [], {}, {}
    for term, (mean, probes) in terms.items():
        spread = rng.normal(0, 1, persons)
        theta[term] = pd.Series(mean + spread - spread.mean(), _ids(persons))
        for probe in probes:
            difficulty = difficulties.setdefault(probe, _difficulties(rng, items))
            sat = _sat(rng, theta[term], probe, testlet_sd, difficulty, line_slope)
            sittings.append(sat.assign(term=term))
    return responses(*sittings), pd.concat(theta).swaplevel(), pd.concat(difficulties)


def _ids(persons):
    return np.array([f"KID{number:05d}" for number in range(persons)])


def _difficulties(rng, items):
    return pd.Series(rng.normal(-0.7, 0.8, items), [f"q{n:02d}" for n in range(1, items + 1)])


def _sat(rng, theta, probe, testlet_sd, difficulty, line_slope):
    persons, items, partial = len(theta), len(difficulty), Policy().probes[probe].continuous
    eta = theta.to_numpy() + rng.normal(0, testlet_sd, persons)
    x = (line_slope if partial else 1) * eta[:, None] - difficulty.to_numpy()
    odds = [0 * x, x + 0.4, 2 * x] if partial else [0 * x, x]
    points = (rng.random(x.shape) > softmax(odds, axis=0).cumsum(axis=0)).sum(axis=0)
    reached = np.arange(items) < rng.integers(items // 2, items + 1, (persons, 1))
    person, item = np.nonzero(reached & (rng.random(x.shape) > 0.02))
    score = np.array([0.5, 0.9, 1.0] if partial else [0.0, 1.0])[points[person, item]]
    columns = {"student_id": theta.index[person], "item_id": difficulty.index[item]}
    return pd.DataFrame(columns).assign(position=item + 1, probe=probe, score=score)


@dataclass
class StoredFit:
    """A built fit, as a later build is given it."""

    tables: dict
    draws: Path

    @classmethod
    def of(cls, bench, folder):
        (folder / "draws.nc").write_bytes(bench.result.files["draws.nc"])
        return cls(bench.tables, folder / "draws.nc")

    def table(self, name):
        return self.tables[name]

    def file(self, name):
        return self.draws


@dataclass
class Bench:
    """Builds recipes in memory, each seeing only the columns and policy keys that it declares."""

    tables: dict
    whole_policy: Policy = field(default_factory=Policy)
    absent: dict = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    frozen: object = None
    last_scored: object = None
    scratch: object = None
    earlier: dict = field(default_factory=dict)  # the tables of earlier terms or years
    lineage: tuple = ()

    def build(self, *assets):
        """Build and validate these in turn; return the failed checks by name."""
        failed = {}
        for asset in assets:
            self.recipe = CATALOGUE.recipes[asset]
            self.result = self.recipe.build(self)
            checks = validate(self.recipe, self.result, self.policy)
            failed |= {check.name: check for check in checks if not check.passed}
            for table in self.recipe.tables:
                frame = self.result.conformed(table)
                self.tables[table.name] = frame if "term" in frame else frame.assign(term=TERM)
        return failed

    @property
    def policy(self):
        return restricted(self.whole_policy, self.recipe.policy)

    @property
    def partition(self):
        key = TERM if self.recipe.scope is Scope.TERM else "2025.foundation"
        return Partition(self.recipe.scope, key, "2025")

    def table(self, name, earlier=False):
        read = next(r for r in self.recipe.reads if (r.table, r.earlier) == (name, earlier))
        declared = CATALOGUE.tables[name]
        frame = (self.earlier if earlier else self.tables).get(name)
        added = {"term", *(CATALOGUE.partition_columns(declared) if earlier else ())}
        added -= {"term"} if name.startswith("roster") else set()
        if frame is None:
            frame = typed(declared, pd.DataFrame(columns=[*{*added, *declared.column_names}]))
        return frame.filter([*{*added, *read.columns}]) if read.columns else frame

    def file(self, asset, name):
        return self.files[asset]

    def absences(self, name):
        return self.absent.get(name, [])
