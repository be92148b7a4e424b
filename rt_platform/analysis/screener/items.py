"""How each item of a year level behaves, under the quick approximation to A2."""

import numpy as np
import pandas as pd

from rt_platform.achievement.a2.rows import A2Design, calibration_sample
from rt_platform.achievement.item_statistics import KEY, LEAST_CHILDREN, item_statistics
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import ITEM

__all__ = ["LEAST_CHILDREN", "analyse_items"]


def analyse_items(rows: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    """Each item's statistics and fit in each term, from `a2_rows`."""
    fit = _item_fit(calibration_sample(rows, policy), policy)
    return item_statistics(rows).merge(fit, how="left", on=KEY)


def _item_fit(rows: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    """Each item's infit and difficulty in each term."""
    from rt_platform.achievement.a2.rough import rough_fit

    design = A2Design.of(rows, term_means=True)
    rough = rough_fit(design, policy)
    offering, easiness = design.scores.item, rough.estimate[: len(design.items)]
    # A child's estimate leans towards their own answer, which takes variance from its residual.
    information = np.bincount(offering, rough.row_information * (1 - rough.row_leverage))
    surplus = np.bincount(offering, rough.row_residual) / information
    terms = np.array(design.terms or [str(rows["term"].iloc[0])])
    return (
        design.items.iloc[design.item_of][ITEM]
        .astype(str)
        .assign(
            term=terms[design.term_of],
            infit=np.bincount(offering, rough.row_residual**2) / information,
            difficulty=easiness.mean() - easiness[design.item_of] - surplus,
            difficulty_se=information**-0.5,
        )
        .round(6)
    )
