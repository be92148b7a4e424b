"""Planted faults, a resit and known growth in simulated years, against what the product reports.

Run as `python -m benchmarks.screener_items`. Nothing is sampled.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from rt_platform.achievement import bands, m0
from rt_platform.achievement.a2.rows import a2_rows
from rt_platform.achievement.item_statistics import LEAST_CHILDREN, item_statistics
from rt_platform.analysis.evidence.children import memberships
from rt_platform.analysis.screener import item_bias, reliability
from rt_platform.analysis.screener.growth import TermMeans
from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.policy.model import Policy
from rt_platform.contract.responses import build_responses
from rt_platform.simulation.workspace import simulate_workspace

WRONG_KEY, BIASED = "AADD_003", "ASDD_002"
SUBGROUPS = ["sex", "language"]
POLICY = Policy(responses={"subgroups": SUBGROUPS})


def simulated(students: int, seed: int, **options: Any) -> tuple[pd.DataFrame, ...]:
    """Year 1's responses, its children's subgroups, and their true traits."""
    with TemporaryDirectory() as name:
        root = Path(name)
        simulate_workspace(
            root,
            students,
            seed,
            year_levels=["year1"],
            outcomes=False,
            wrong_keys=[WRONG_KEY],
            biased_items={BIASED: 1.0},
            **options,
        )
        terms = {}
        for folder in sorted((root / "inbox/responses").iterdir()):
            files = tuple(SourceFile(f.name, f) for f in sorted(folder.iterdir()))
            terms[folder.name] = build_responses(files, POLICY, lambda ids: ids.isin([])).tables
        responses, children = (
            pd.concat([t[table].assign(term=term) for term, t in terms.items()], ignore_index=True)
            for table in ("responses", "responses.students")
        )
        return responses, children, pd.read_csv(root / "truth/persons.csv")


def banded(responses: pd.DataFrame, term: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    scores = m0.score_m0(responses[responses["term"] == term], POLICY)
    issued = bands.band_term(scores, POLICY, term)[0].dropna(subset="band")
    return issued.assign(term=term), scores.probes


def one_year(students: int, seed: int) -> dict[str, float]:
    responses, children, truth = simulated(students, seed)
    rows = a2_rows(responses, POLICY)
    keys = item_statistics(rows)
    dif = item_bias.item_bias(rows, memberships(children, [], SUBGROUPS))
    miskeyed = set(keys.dropna(subset="flag")["item_id"])
    biased = set(dif.loc[dif["size"] != "negligible", "item_id"])
    judged = set(keys.loc[keys["n"] >= LEAST_CHILDREN, "item_id"]) - {WRONG_KEY, BIASED}
    fitted = TermMeans.approximate(rows[rows["item_id"] != WRONG_KEY], POLICY)
    means, theta = fitted.mean, truth[truth["trait"] == "theta"].groupby("term")["value"]
    growth, true_growth = (m.iloc[-1] - m.iloc[0] for m in (means, theta.mean()))
    found = {
        "wrong key found": keys.loc[keys["item_id"] == WRONG_KEY, "flag"].notna().mean(),
        "bias found": BIASED in biased,
        "sound flagged": len((miskeyed | biased) & judged) / len(judged),
        "growth error": growth - true_growth,
        "growth error in SDs": growth / fitted.sd_person - true_growth / theta.std().mean(),
    }
    resit, errors = simulated(students, seed, sitting=2)[0], []
    for term in means.index:
        first, probes = banded(responses, term)
        counted, own = reliability.counted_probes(probes, first), rows[rows["term"] == term]
        of_form = reliability.form_reliabilities(counted, own, POLICY.screening.item_time_cv)
        chances = reliability.resit_chances(first, first["student_id"].map(of_form))
        both = chances.merge(banded(resit, term)[0], on="student_id")
        errors.append(both["p_same_band"].mean() - (both["band_x"] == both["band_y"]).mean())
    return found | {"least consistency error": min(errors), "most consistency error": max(errors)}


def bias_between_schools(students: int, seed: int) -> dict[str, float]:
    """A language gathers in some schools, and schools differ in what they have taught."""
    responses, children, _ = simulated(students, seed, language_clustering=0.5, curriculum_sd=0.5)
    rows, groups = a2_rows(responses, POLICY), memberships(children, [], ["language"])
    found = {}
    for name, known in {"within schools": groups, "pooled": groups.assign(school_id="")}.items():
        for planted in (True, False):
            dif = item_bias.item_bias(rows if planted else rows[rows["item_id"] != BIASED], known)
            flagged = set(dif.loc[dif["size"] != "negligible", "item_id"])
            label = "bias found" if planted else "a sound cohort has a flag"
            found[f"gathered, {name}: {label}"] = BIASED in flagged if planted else bool(flagged)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=880)
    parser.add_argument("--years", type=int, default=10)
    options = parser.parse_args()
    years = pd.DataFrame(
        one_year(options.students, seed) | bias_between_schools(options.students, seed)
        for seed in range(1, options.years + 1)
    )
    print(years.astype(float).agg(["mean", "min", "max"]).T.round(3))


if __name__ == "__main__":
    main()
