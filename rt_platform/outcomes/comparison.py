"""Pack A against Pack B, on the students who are in both."""

import pandas as pd

from rt_platform.outcomes.rates import correlation
from rt_platform.outcomes.tables.columns import DECISIONS


def overlap(pack_a: pd.DataFrame, pack_b: pd.DataFrame) -> pd.DataFrame:
    both = pack_a.merge(pack_b, on=["student_id", "year_level", "source"], suffixes=("_a", "_b"))
    return both.assign(flipped=both["decision_a"] != both["decision_b"])


def agreement(both: pd.DataFrame) -> pd.DataFrame:
    def compare(estimate: str) -> dict[str, str | float]:
        a, b = both[f"{estimate}_a"], both[f"{estimate}_b"]
        return {
            "estimate": estimate,
            "n_overlap": len(both),
            "pearson": correlation(a, b, "pearson"),
            "spearman": correlation(a, b, "spearman"),
            "mae": (a - b).abs().mean(),
            "mean_difference": (a - b).mean(),
        }

    return pd.DataFrame([compare("eta_hat"), compare("p_below_p25")])


def flips(both: pd.DataFrame) -> pd.DataFrame:
    """How many students have each pair of decisions."""
    pair = ["decision_a", "decision_b"]
    every_pair = pd.MultiIndex.from_product([DECISIONS, DECISIONS], names=pair)
    counts = both.groupby(pair).size().reindex(every_pair, fill_value=0).reset_index(name="n")
    return counts.assign(flipped=counts["decision_a"] != counts["decision_b"])
