"""What the events of a school day do to the live bands, in simulated terms.

python -m benchmarks.school_days [events] [sound] [curricula] [provisional]
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from rt_platform.achievement import soundness
from rt_platform.achievement.bands import band_term
from rt_platform.achievement.item_statistics import term_items
from rt_platform.achievement.m0 import score_m0
from rt_platform.achievement.sittings import sittings_of
from rt_platform.achievement.tables import AT_RISK
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.result import Result
from rt_platform.expectations.engine import judge
from rt_platform.expectations.validation import rule_checks
from rt_platform.simulation import mishaps
from rt_platform.simulation.school_days import ORDINARY, TIDY, SchoolDays
from rt_platform.simulation.workspace import simulate_workspace
from rt_platform.simulation.worlds import as_answered

STUDENTS, STUDENTS_IN_EVENTS = 850, 800  # 34 schools, and 32
LEVELS, SEEDS = ("foundation", "year1"), range(1, 6)
FIRST, LATER = "2025-T1", "2025-T3"
CRASH_DRAWS, CLASS_DRAWS, SCHOOL_DRAWS, SOUND_YEARS = 5, 6, 10, 50
POLICY = Policy()
Figures = dict[str, float]


def simulated(
    level: str,
    seed: int,
    days: SchoolDays,
    terms: tuple[str, ...] = (FIRST,),
    students: int = STUDENTS,
    **options: float,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The terms' rows, in a file for each school, and the truth of their sittings."""
    with TemporaryDirectory() as folder:
        root = Path(folder)
        chosen = {"year_levels": [level], "terms": terms, "file_format": "parquet", **options}
        simulate_workspace(root, students, seed, outcomes=False, days=days, **chosen)  # type: ignore[arg-type]
        rows = pd.concat(
            as_answered(pd.read_parquet(path)).assign(term=path.parent.name)
            for path in sorted(root.glob("inbox/responses/*/*"))
        )
        classes = pd.read_csv(root / "truth/students.csv")[["student_id", "class_id"]]
        sittings = pd.read_csv(root / "truth/sittings.csv")
    rows = rows.merge(classes).assign(source_file=lambda r: r["term"] + "/" + r["school_id"])
    texts = rows.select_dtypes("str").columns
    return rows.astype(dict.fromkeys(texts, "category")), sittings


def banded(rows: pd.DataFrame, policy: Policy = POLICY, **year: pd.DataFrame) -> pd.DataFrame:
    term = rows["term"].iloc[0]
    wrong_keys = term_items(rows, policy).dropna(subset="flag")
    scores = score_m0(rows, policy, sittings=sittings_of(rows, policy), wrong_keys=wrong_keys)
    children = band_term(scores, policy, term, **year).children
    children = children.assign(at_risk=children["band"].isin(AT_RISK), term=term)
    return children.set_index("student_id")


def events(level: str, seed: int) -> Figures:
    """One event at a time, beside the same children in a term without it."""
    rows, sittings = simulated(level, seed, TIDY, students=STUDENTS_IN_EVENTS)
    tidy, rng = banded(rows), np.random.default_rng(seed)

    def after(touches: str, **event: float) -> tuple[pd.DataFrame, pd.Series]:
        days = replace(TIDY, **event)  # type: ignore[arg-type]
        rows, sittings = simulated(level, seed, days, students=STUDENTS_IN_EVENTS)
        children = banded(rows)
        return children, children.index.isin(sittings.query(touches)["student_id"])

    excused, is_excused = after("event == 'excused'", excused=0.1)
    absent, _ = after("event == 'absent'", absent=0.02)
    older, is_older = after("older_form", older_form=True)
    abler, is_other = after("event == 'not_offered'", arithmetic_in_abler_schools=True)
    probe = sittings["probe"].iloc[0]
    later = rows[(rows["probe"] == probe) & (rows["position"] > 1)]
    flagged = []
    for draw in range(CRASH_DRAWS):
        sound = tidy[~tidy["at_risk"]].sample(30, random_state=100 * seed + draw).index
        crashed = banded(rows.drop(later.index[later["student_id"].isin(sound)]))
        flagged.append(crashed["at_risk"][sound].sum())

    moved, must_sit = [], []
    for name in rng.choice(rows["class_id"].unique(), CLASS_DRAWS, replace=False):
        in_class = rows["class_id"] == name
        stopped = banded(rows[~(in_class & (rows["position"] > 3))])
        own = stopped.index.isin(rows.loc[in_class, "student_id"])
        moved.append((stopped["band"] != tidy["band"])[~own].mean())
        must_sit.append((stopped["reason"] == "sit_again")[own].mean())

    weak = tidy[tidy["percentile"] <= 35].sample(60, random_state=seed).index
    stalls = mishaps.stalled(mishaps.stalled(rows, weak[::2], probe, 2), weak[1::2], probe, 3)
    all_count = Policy.model_validate({"bands": {"cut_short_share": 0}})
    return {
        "tidy: children with a probe left out": tidy["left_out"].count(),
        "excused: at-risk who keep the flag": excused["at_risk"][
            is_excused & tidy["at_risk"]
        ].mean(),
        "excused: other bands that move": (excused["band"] != tidy["band"])[~is_excused].mean(),
        "absence: children with no band": absent["band"].isna().sum(),
        "crash: of 30 low-risk, mean now at risk": sum(flagged) / CRASH_DRAWS,
        "crash: draws with over 2": sum(n > 2 for n in flagged),
        "older form: the school's at-risk count": older["at_risk"][is_older].sum(),
        "older form: its count on the usual form": tidy["at_risk"][is_older].sum(),
        "no arithmetic: at-risk share": abler["at_risk"][is_other].mean(),
        "no arithmetic: their share had they sat it": tidy["at_risk"][is_other].mean(),
        "stopped class: most other bands that move": max(moved),
        "stopped class: its share who sit again": np.mean(must_sit),
        "stall: flagged": banded(stalls)["at_risk"][weak].mean(),
        "stall: flagged if every probe counts": banded(stalls, all_count)["at_risk"][weak].mean(),
    }


def blocked_by(rows: pd.DataFrame, earlier: pd.DataFrame) -> list[str]:
    """The checks on groups that block a term."""
    term, sat = rows["term"].iloc[0], sittings_of(rows, POLICY)
    evidence = soundness.group_evidence(rows, sat, earlier, POLICY, term)
    checks = rule_checks("responses", Result({}, evidence=evidence), POLICY, judge)
    return [check.name for check in checks if check.blocks]


def sound(level: str, seed: int) -> Figures:
    """Two ordinary terms; then the first again, with a school that is truly 1.5 SD lower."""
    year, _ = simulated(level, seed, ORDINARY, (FIRST, LATER))
    first, later = (year[year["term"] == term] for term in (FIRST, LATER))
    earlier = sittings_of(first, POLICY).assign(term=FIRST)
    # The same children on items 1.5 logits harder; θ has an SD of 1.
    harder, _ = simulated(level, seed, ORDINARY, harder=1.5)
    school = f"SCH-{seed % 34 + 1:03d}"
    mixed = pd.concat([first[first["school_id"] != school], harder[harder["school_id"] == school]])
    terms = {"first": first, "later": later, "weak school": mixed.reset_index(drop=True)}
    figures: Figures = {}
    for name, rows in terms.items():
        children = banded(rows)
        checks = blocked_by(rows, earlier if name == "later" else earlier[:0])
        figures[f"{name}: blocked"] = bool(checks)
        figures[f"{name}: children with a stopped probe"] = (
            children["left_out"].str.contains("stopped").sum()
        )
        figures[f"{name}: children who sit again"] = (children["reason"] == "sit_again").sum()
    weak = children[children["school_id"] == school]
    return figures | {"weak school: its children with no band": weak["band"].isna().sum()}


def curricula(level: str, seed: int) -> Figures:
    """A world that does not suit the checks: schools differ widely in what they have taught."""
    rows, _ = simulated(level, seed, ORDINARY, curriculum_sd=1.0)
    return {
        "blocked": bool(blocked_by(rows, sittings_of(rows[:0], POLICY).assign(term=FIRST))),
        "children with no band": banded(rows)["band"].isna().sum(),
    }


def provisional(level: str, seed: int) -> Figures:
    """A later term's first school, and a retest of the flagged, beside the final bands.

    The method takes those who sat to have grown as the rest have, so it is also tried where they
    have gained 0.5 SD more, and where they were picked for being the weakest now.
    """
    year, _ = simulated(level, seed, ORDINARY, (FIRST, LATER))
    first, rows = (year[year["term"] == term] for term in (FIRST, LATER))
    before, final = banded(first), banded(rows)
    enrolled = year[["student_id", "year_level"]].drop_duplicates().astype("str")
    known = {"enrolled": enrolled, "earlier": before.reset_index()}
    alone = Policy.model_validate({"bands": {"min_students": 15}})

    def differ(children: pd.DataFrame, final: pd.DataFrame = final) -> float:
        children = children.dropna(subset="band")
        return (children["at_risk"] != final["at_risk"][children.index]).mean()

    schools = np.random.default_rng(seed).permutation(rows["school_id"].unique())[:SCHOOL_DRAWS]
    firsts = [rows[rows["school_id"] == school] for school in schools]
    flagged = rows[rows["student_id"].isin(before.index[before["at_risk"]])]
    retest = banded(flagged, **known)
    still = retest.index[final["at_risk"][retest.index]]
    gained, _ = simulated(level, seed, ORDINARY, (LATER,), harder=-0.5)

    weakest, _ = simulated(level, seed, replace(ORDINARY, retested=0.25), (LATER,))
    picked = banded(weakest, **known)["at_risk"]

    def ahead(sat: pd.DataFrame) -> float:
        own = gained[gained["student_id"].isin(sat["student_id"].unique())]
        whole = pd.concat([own, rows.drop(sat.index)], ignore_index=True)
        return differ(banded(own, **known), banded(whole))

    return {
        "first school: flags that differ": np.mean([differ(banded(r, **known)) for r in firsts]),
        "first school: among themselves": np.mean([differ(banded(r, alone)) for r in firsts]),
        "retest: still at risk and flagged": retest["at_risk"][still].mean(),
        "retest: the same among themselves": banded(flagged)["at_risk"][still].mean(),
        "retest: flags that differ": differ(retest),
        "0.5 SD ahead: first school's that differ": np.mean([ahead(r) for r in firsts[:3]]),
        "0.5 SD ahead: retest's that differ": ahead(flagged),
        "picked: still at risk and flagged": picked[final["at_risk"][picked.index]].mean(),
        "retest: provisional": retest["provisional"][retest["band"].notna()].mean(),
    }


STUDIES: dict[str, tuple[Callable[[str, int], Figures], range]] = {
    "events": (events, SEEDS),
    "sound": (sound, range(1, SOUND_YEARS + 1)),
    "curricula": (curricula, SEEDS),
    "provisional": (provisional, SEEDS),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or STUDIES:
        study, seeds = STUDIES[name]
        figures = pd.DataFrame([study(level, seed) for level in LEVELS for seed in seeds])
        summary = figures.astype(float).agg(["min", "mean", "max", "sum"]).T
        print(name, (figures.T if len(figures) <= 10 else summary).round(3).to_string(), sep="\n")
        print(summary["mean"].round(3).to_string(), flush=True)
