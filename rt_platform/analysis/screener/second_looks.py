"""The children whose band deserves a second look."""

import pandas as pd

from rt_platform.achievement.tables import AT_RISK, LIVE_BANDS
from rt_platform.base.policy.screening import Screening
from rt_platform.base.schema.columns import STUDENT_ID, TERM
from rt_platform.base.schema.table import Column, Table

RISK_MODEL, A2 = BASES = ("risk_model", "a2")
SECOND_LOOKS = Table(
    "second_looks",
    "a person-administration with a band and an A2 score",
    ("student_id", "term"),
    (
        STUDENT_ID,
        TERM,
        next(column for column in LIVE_BANDS.columns if column.name == "band"),
        Column("second_look", "boolean", "Whether another score clearly disagrees with the band.")
        .using("live_bands", "band")
        .using("fit_a2.persons", "mean", "sd")
        .using("screener_risk", "p_below_p25"),
        Column(
            "basis",
            "text",
            "That score: a frozen risk model, or else A2, which marks only children at low risk.",
            nullable=True,
            allowed=BASES,
        ),
    ),
)


def second_looks(children: pd.DataFrame, policy: Screening) -> pd.DataFrame:
    """One term's children with their marks. `p_risk` is a frozen model's, or blank.

    Only a model that has seen outcomes may say that a child at risk is stronger than their band.
    A2 sets aside how few items a child reached, and where fluency matters, that was the sign.
    """
    at_risk, risk = children["band"].isin(AT_RISK), children["p_risk"].astype(float)
    by_model = (risk <= policy.stronger_risk).where(at_risk, risk >= policy.support_risk)
    by_a2 = ~at_risk & (_under_the_line(children, at_risk) >= policy.second_look_probability)
    return children.assign(
        second_look=by_model.where(risk.notna(), by_a2),
        basis=risk.notna().map({True: RISK_MODEL, False: A2}),
    )


def _under_the_line(children: pd.DataFrame, at_risk: pd.Series) -> pd.Series:
    """The chance that θ is under the line that has as many children under it as are at risk."""
    from scipy.optimize import brentq
    from scipy.special import ndtr

    if at_risk.nunique() < 2:
        return pd.Series(0.0, children.index)
    mean, sd = children["theta"], children["theta_sd"]
    ends = (mean - 8 * sd).min(), (mean + 8 * sd).max()
    line = brentq(lambda theta: ndtr((theta - mean) / sd).mean() - at_risk.mean(), *ends)
    return ndtr((line - mean) / sd)
