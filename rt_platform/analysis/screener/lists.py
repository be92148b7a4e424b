"""Each school's children in a term, and those whose band deserves a second look."""

import pandas as pd

from rt_platform.achievement.tables import AT_RISK
from rt_platform.base.inputs.cells import loose_ids


def school_lists(bands: pd.DataFrame, roster: pd.DataFrame) -> pd.DataFrame:
    """Everyone who was screened or is enrolled. The roster's school outranks the export's."""
    screened, enrolled = bands.set_index("student_id"), roster.set_index("student_id")
    ids = screened.index.union(enrolled.index)
    screened, enrolled = screened.reindex(ids), enrolled.reindex(ids)
    return screened.assign(
        school_id=enrolled["school_id"].fillna(screened["school_id"]),
        # A band is of the year level that the child sat with.
        year_level=screened["year_level"].fillna(enrolled["year_level"]),
        class_id=enrolled["class_id"],
        on_roster=ids.isin(roster["student_id"]) if len(roster) else None,
        not_assessed=~(screened["n_scorable"] > 0) & screened["band"].isna(),
        second_look=None,
    ).reset_index()


def unscreened(bands: pd.DataFrame, roster: pd.DataFrame) -> pd.DataFrame:
    """The roster's rows that no band has, each beside any like id that the roster lacks."""
    strangers = bands.loc[~bands["student_id"].isin(roster["student_id"]), "student_id"]
    rows = roster[~roster["student_id"].isin(bands["student_id"])]
    spellings = dict(zip(loose_ids(strangers), strangers, strict=True))
    return rows.assign(screened_as=loose_ids(rows["student_id"]).map(spellings))


def second_looks(children: pd.DataFrame, probability: float) -> pd.Series:
    """Whether A2 is this sure that a child lies on the other side of the term's at-risk line.

    The line is the θ under which, by their posteriors, as many children lie as are at risk.
    """
    from scipy.optimize import brentq
    from scipy.special import ndtr

    at_risk = children["band"].isin(AT_RISK)
    if at_risk.nunique() < 2:
        return pd.Series(False, children.index)
    mean, sd = children["theta"], children["theta_sd"]
    ends = (mean - 8 * sd).min(), (mean + 8 * sd).max()
    line = brentq(lambda theta: ndtr((theta - mean) / sd).mean() - at_risk.mean(), *ends)
    below = ndtr((line - mean) / sd)
    return below.mask(at_risk, 1 - below) >= probability
