"""How well a pack's probabilities agree with anchor truth."""

import numpy as np
import pandas as pd

from rt_platform.base.policy.outcomes import Outcomes
from rt_platform.outcomes.anchor import provenance
from rt_platform.outcomes.rates import rate
from rt_platform.outcomes.tables.anchor import OWN_PAT_LEFT_OUT, SCORINGS, WITH_OWN_PAT
from rt_platform.outcomes.tables.columns import HIGH_FLAG, INCONCLUSIVE
from rt_platform.outcomes.tables.packs import DISTANT_PAT, HIGH_SE_AND_DISTANT_PAT

BENCHMARK_POLICY = (
    "outcomes.benchmark_thresholds",
    "outcomes.operating_threshold",
    "outcomes.review_threshold",
)
BIN_EDGES = np.arange(11) / 10


def benchmark(
    students: pd.DataFrame, by_rating: pd.DataFrame, truth: pd.DataFrame, policy: Outcomes
) -> dict[str, pd.DataFrame]:
    """One pack's benchmark tables by part name, each under both scorings."""
    scorings = _scorings(students, by_rating, truth)
    tables = {scoring: _tables(rows, policy) for scoring, rows in scorings.items()}
    return stacked_by(tables, "scoring")


def paired(
    packs: dict[str, tuple[pd.DataFrame, pd.DataFrame]], truth: pd.DataFrame, policy: Outcomes
) -> pd.DataFrame:
    """Each pack's flags among the children whom both judge. It is given its two tables."""
    scorings = {pack: _scorings(*tables, truth) for pack, tables in packs.items()}
    rows = []
    for scoring in SCORINGS:
        risks = {
            pack: _conclusive(own[scoring]).set_index("student_id")["p_below_p25"]
            for pack, own in scorings.items()
        }
        below = truth.set_index("student_id")["below_p25"]
        both = pd.concat({**risks, "below": below}, axis="columns", join="inner")
        below, flags = both.pop("below").astype(bool), both >= policy.operating_threshold
        differs = flags.any(axis="columns") & ~flags.all(axis="columns")
        for pack, flagged in flags.items():
            alone = {"n_right_alone": (differs & (flagged == below)).sum()}
            rows.append({"pack": pack, "scoring": scoring, **_matrix(flagged, below), **alone})
    return pd.DataFrame(rows)


def _scorings(
    students: pd.DataFrame, by_rating: pd.DataFrame, truth: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    truth = truth[["student_id", "below_p25", "truth_source"]].astype({"below_p25": "boolean"})
    anchored = students.merge(truth, on="student_id", how="left")
    return {WITH_OWN_PAT: anchored, OWN_PAT_LEFT_OUT: without_own_pat(anchored, by_rating)}


def stacked_by(tables: dict[str, dict[str, pd.DataFrame]], column: str) -> dict[str, pd.DataFrame]:
    """Like-named tables, one under another, with `column` saying whose each row is."""
    return {
        part: pd.concat(
            [own[part].assign(**{column: label}) for label, own in tables.items()],
            ignore_index=True,
        )
        for part in next(iter(tables.values()))
    }


def without_own_pat(students: pd.DataFrame, by_rating: pd.DataFrame) -> pd.DataFrame:
    """Each child as the pack would treat them with their rating alone; no rating, no score.

    A distant sitting still keeps a child out, as it makes a poor truth. In a pack with hardly any
    rating-only children, no rating alone is within the SE cut. That cut is then not applied: it
    would leave only the flagged to be judged, and a recall of 1.
    """
    alone = by_rating[["year_level", "rating", "p_below_p25", "decision"]]
    rescored = students.drop(columns=["p_below_p25", "decision"], errors="ignore").merge(
        alone, on=["year_level", "rating"], how="left"
    )
    distant = rescored["inconclusive_reason"].isin([DISTANT_PAT, HIGH_SE_AND_DISTANT_PAT])
    scored = rescored["p_below_p25"].notna()
    cut_applies = not alone["decision"].isin([HIGH_FLAG, INCONCLUSIVE]).all()
    high_se = (rescored["decision"] == INCONCLUSIVE) & cut_applies
    return rescored.assign(inconclusive=scored & (distant | high_se))


def _tables(students: pd.DataFrame, policy: Outcomes) -> dict[str, pd.DataFrame]:
    thresholds = sorted({*policy.benchmark_thresholds, policy.operating_threshold})
    anchored = students.dropna(subset="below_p25").astype({"below_p25": bool})
    judged = _conclusive(anchored)
    matrices = confusion(judged, thresholds, sorted(anchored["year_level"].unique()))
    return {
        "confusion": matrices,
        "operating": operating_summary(_conclusive(students)["p_below_p25"], matrices, policy),
        "calibration": calibration(judged),
        "provenance": provenance(judged),
        "population": population(anchored),
    }


def _conclusive(students: pd.DataFrame) -> pd.DataFrame:
    return students[students["p_below_p25"].notna() & ~students["inconclusive"]]


def _matrix(flagged: pd.Series, below: pd.Series) -> dict[str, int]:
    return {
        "n": len(flagged),
        "tp": (flagged & below).sum(),
        "fp": (flagged & ~below).sum(),
        "fn": (~flagged & below).sum(),
        "tn": (~flagged & ~below).sum(),
    }


def confusion(
    judged: pd.DataFrame, thresholds: list[float], year_levels: list[str]
) -> pd.DataFrame:
    def matrix(threshold: float, year_level: str) -> dict[str, str | float]:
        rows = judged[judged["year_level"] == year_level]
        counts = _matrix(rows["p_below_p25"] >= threshold, rows["below_p25"])
        return {"threshold": threshold, "year_level": year_level, **counts}

    cells = pd.DataFrame([matrix(cut, level) for cut in thresholds for level in year_levels])
    return cells.assign(
        **_precision_and_recall(cells),
        **rate("specificity", cells["tn"], cells["tn"] + cells["fp"]),
    )


def operating_summary(risk: pd.Series, matrices: pd.DataFrame, policy: Outcomes) -> pd.DataFrame:
    """For each threshold, the workload among all conclusive students, and the anchored accuracy."""
    cells = matrices.groupby("threshold", as_index=False)[["n", "tp", "fp", "fn"]].sum()
    threshold = cells["threshold"]
    high_flag = threshold.map(lambda cut: (risk >= cut).sum())
    review = threshold.map(lambda cut: risk.between(policy.review_threshold, cut, "left").sum())
    return cells[["threshold"]].assign(
        selected=threshold == policy.operating_threshold,
        n_operational=len(risk),
        n_high_flag=high_flag,
        **rate("share_high_flag", high_flag, len(risk)),
        n_review=review,
        **rate("share_review", review, len(risk)),
        n_anchored=cells["n"],
        **_precision_and_recall(cells),
    )


def _precision_and_recall(cells: pd.DataFrame) -> dict[str, pd.Series]:
    return {
        **rate("precision", cells["tp"], cells["tp"] + cells["fp"]),
        **rate("recall", cells["tp"], cells["tp"] + cells["fn"]),
    }


def calibration(judged: pd.DataFrame) -> pd.DataFrame:
    tenth = pd.Categorical(np.digitize(judged["p_below_p25"], BIN_EDGES[1:-1]), range(10))
    bins = judged.groupby(tenth, observed=False).agg(
        n=("below_p25", "size"), n_below_p25=("below_p25", "sum"), predicted=("p_below_p25", "mean")
    )
    bins = bins.reset_index(drop=True).assign(bin_lower=BIN_EDGES[:-1], bin_upper=BIN_EDGES[1:])
    return bins.assign(**rate("observed", bins["n_below_p25"], bins["n"]))


def population(anchored: pd.DataFrame) -> pd.DataFrame:
    unscored, inconclusive = anchored["p_below_p25"].isna(), anchored["inconclusive"]
    counted = anchored[["year_level"]].assign(
        n_anchored=1,
        n_unscored=unscored,
        n_inconclusive=inconclusive,
        n_inconclusive_below_p25=inconclusive & anchored["below_p25"],
        n=~unscored & ~inconclusive,
    )
    return counted.groupby("year_level", as_index=False).sum()
