"""What befalls an export after the day. Each function changes some children's rows of a copy."""

from collections.abc import Collection

import numpy as np
import pandas as pd

CLICKED_RIGHT_EVERY = 7  # items; a child who clicks through is right by chance


def stalled(rows: pd.DataFrame, children: Collection[str], probe: str, after: int) -> pd.DataFrame:
    """They get the probe's first items wrong, and then give no answer."""
    own = rows["student_id"].isin(children) & (rows["probe"] == probe) & ~rows["is_practice"]
    return rows.assign(score=rows["score"].mask(own, 0))[~(own & (rows["position"] > after))]


def clicked_through(rows: pd.DataFrame, children: Collection[str]) -> pd.DataFrame:
    """They first click through every item that anyone reached, and their sitting is a resit."""
    own = rows["student_id"].isin(children)
    item = ["probe", "item_id", "position", "is_practice"]
    sittings = rows[own].drop_duplicates(["student_id", "probe"]).drop(columns=item[1:])
    clicks = sittings.merge(rows.loc[~rows["is_practice"], item].drop_duplicates())
    is_right = clicks["position"] % CLICKED_RIGHT_EVERY == 0
    clicks = clicks.assign(attempt=1, score=is_right.astype(float), rt=1)
    return pd.concat([clicks, rows.assign(attempt=rows["attempt"] + own)], ignore_index=True)


def scored_as(rows: pd.DataFrame, which: pd.Series, score: float) -> pd.DataFrame:
    """These rows' scores are all exported alike."""
    return rows.assign(score=rows["score"].mask(which & rows["score"].notna(), score))


def reversed_keys(rows: pd.DataFrame, which: pd.Series) -> pd.DataFrame:
    """Right is scored as wrong in these rows, and wrong as right."""
    return rows.assign(score=np.where(which, 1 - rows["score"], rows["score"]))
