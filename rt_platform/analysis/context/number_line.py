"""Number-line style, from time and error together: being quick is no fault in a good estimator."""

import numpy as np
import pandas as pd

from rt_platform.analysis.context.tables import STYLES
from rt_platform.base.policy.context import Context
from rt_platform.base.schema.columns import CHILD


def number_line_style(placements: pd.DataFrame, rules: Context) -> pd.DataFrame:
    """A row for each child. `placements` are one term's, each with a score and a positive time."""
    usual = placements.groupby(["year_level", "probe", "item_id"], observed=True)["rt_sec"]
    child = (
        placements.assign(
            error=1 - placements["score"],
            time_ratio=placements["rt_sec"] / usual.transform("median"),
        )
        .groupby(CHILD, observed=True, as_index=False)
        .agg(
            n_placements=("error", "size"),
            mean_error=("error", "mean"),
            median_sec=("rt_sec", "median"),
            time_ratio=("time_ratio", "median"),
        )
    )
    error, enough = child["mean_error"], child["n_placements"] >= rules.min_placements
    quick = child["time_ratio"] <= rules.quick_time_ratio
    # On a line that is hard for the whole year level, a large error is nothing unusual.
    usual_error = error.groupby(child["year_level"], observed=True).transform("median")
    far = (error >= rules.clicking_min_error) & (error > usual_error)
    style = np.select(
        [enough & quick & far, enough & ~quick & (error < rules.deliberate_max_error)],
        ["rapid_clicking", "deliberate"],
        "inconclusive",
    )
    return child.assign(style=style)


def style_counts(children: pd.DataFrame) -> pd.DataFrame:
    counts = pd.crosstab(children["year_level"].astype(str), children["style"])
    counts = counts.reindex(columns=list(STYLES), fill_value=0).stack().reset_index(name="n")
    return counts.assign(share=counts["n"] / counts.groupby("year_level")["n"].transform("sum"))


def with_wording(styled: pd.DataFrame) -> pd.DataFrame:
    texts = pd.DataFrame(list(STYLES.values()), index=list(STYLES)).astype("category")
    return styled.join(texts, on="style")
