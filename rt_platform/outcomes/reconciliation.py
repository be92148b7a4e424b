"""Counts that must agree between tables, set side by side for a check to judge."""

from collections.abc import Mapping

import pandas as pd

from rt_platform.base.schema.result import Tables
from rt_platform.outcomes.tables.anchor import WITH_OWN_PAT
from rt_platform.outcomes.tables.columns import BOTH, INCONCLUSIVE, PAT_ONLY, RATING_ONLY
from rt_platform.outcomes.tables.eligibility import HAS_BOTH, HAS_PAT, PACK_REASONS


def totals(counts: Mapping[str, tuple[int, int]]) -> pd.DataFrame:
    rows = [(quantity, int(found), int(expected)) for quantity, (found, expected) in counts.items()]
    return pd.DataFrame(rows, columns=["quantity", "found", "expected"])


def _eligible(eligibility: pd.DataFrame, *reasons: str) -> pd.Series:
    return eligibility.loc[eligibility["reason"].isin(reasons), "student_id"]


def _same_students(what: str, found: pd.Series, due: pd.Series) -> dict[str, tuple[int, int]]:
    return {
        f"rows of {what}": (len(found), len(due)),
        f"eligible students in {what}": (due.isin(found).sum(), len(due)),
    }


def eligibility_totals(
    eligibility: pd.DataFrame, counts: pd.DataFrame, evidence: pd.DataFrame, others: pd.DataFrame
) -> pd.DataFrame:
    everyone = pd.concat([evidence["student_id"], others["student_id"]]).nunique()
    return totals(
        {
            "students with a reason": (len(eligibility), everyone),
            "students counted by reason": (counts["n"].sum(), everyone),
            "students eligible for Pack B": (eligibility["in_pack_b"].sum(), len(evidence)),
        }
    )


def pack_totals(
    pack: str, students: pd.DataFrame, parts: Tables, eligibility: pd.DataFrame
) -> pd.DataFrame:
    due = _eligible(eligibility, *PACK_REASONS[pack])
    both, pat_only = (len(_eligible(eligibility, reason)) for reason in (HAS_BOTH, HAS_PAT))
    by_source = {BOTH: both, PAT_ONLY: pat_only, RATING_ONLY: len(due) - both - pat_only}
    sources = parts["sources"].set_index("source")["n"]
    return totals(
        {
            **_same_students("the pack", students["student_id"], due),
            **{f"students with source {name}": (sources[name], n) for name, n in by_source.items()},
            **{
                f"students in {part}": (parts[part]["n"].sum(), len(due))
                for part in ("composition", "risk_bands", "decisions", "groups")
            },
            "rated students in coherence": (parts["coherence"]["n"].sum(), len(due) - pat_only),
            "inconclusive decisions": (
                (students["decision"] == INCONCLUSIVE).sum(),
                parts["composition"]["n_inconclusive"].sum(),
            ),
        }
    )


def rows_per_pattern(students: pd.DataFrame) -> pd.DataFrame:
    """How many different rows, ids aside, the children with each pattern of evidence have."""
    distinct = students.drop(columns="student_id").drop_duplicates()
    return distinct.groupby(["pattern", "year_level", "source"]).size().reset_index(name="n_rows")


def comparison_totals(
    both: pd.DataFrame, flips: pd.DataFrame, schools: pd.DataFrame, eligibility: pd.DataFrame
) -> pd.DataFrame:
    due = _eligible(eligibility, *PACK_REASONS["A"])
    rated = _eligible(eligibility, *set(PACK_REASONS["B"]) - {HAS_PAT})
    return totals(
        {
            **_same_students("the overlap", both["student_id"], due),
            "students in flips": (flips["n"].sum(), len(due)),
            "rated students in schools": (schools["n"].sum(), len(rated)),
        }
    )


def truth_totals(truth: pd.DataFrame, eligibility: pd.DataFrame) -> pd.DataFrame:
    due = _eligible(eligibility, HAS_BOTH, HAS_PAT)
    return totals(_same_students("anchor truth", truth["student_id"], due))


def benchmark_totals(parts: Tables, packs: Tables, eligibility: pd.DataFrame) -> pd.DataFrame:
    """`packs` holds each pack's students by its letter."""
    anchored = len(_eligible(eligibility, HAS_BOTH, HAS_PAT))
    counts = {}
    for (pack, scoring), population in parts["population"].groupby(["pack", "scoring"]):
        own = {
            part: rows[(rows["pack"] == pack) & (rows["scoring"] == scoring)]
            for part, rows in parts.items()
        }
        judged = anchored - population[["n_unscored", "n_inconclusive"]].to_numpy().sum()
        of = f"of Pack {pack}, {scoring}"
        counts[f"anchored students {of}"] = (population["n_anchored"].sum(), anchored)
        for part in ("population", "calibration", "provenance"):
            counts[f"students in {part} {of}"] = (own[part]["n"].sum(), judged)
        for threshold, cells in own["confusion"].groupby("threshold"):
            found = cells[["tp", "fp", "fn", "tn"]].to_numpy().sum()
            counts[f"students in confusion at {threshold} {of}"] = (found, judged)
        if scoring == WITH_OWN_PAT:
            selected = own["operating"][own["operating"]["selected"]]
            for decision in ("high_flag", "review"):
                decided = (packs[pack]["decision"] == decision).sum()
                counts[f"{decision} decisions {of}"] = (selected[f"n_{decision}"].sum(), decided)
    return totals(counts)
