"""Which of a late file's sittings count, for a child whom the closed term has already."""

import pandas as pd

from rt_platform.achievement.forms import CUT_SHORT, STOPPED, mark_left_out
from rt_platform.achievement.m0 import SITTING, Scores
from rt_platform.base.policy.achievement import is_cut_short
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import CHILD
from rt_platform.base.schema.frames import decoded

CORRECTION, INTERRUPTED = "correction", "interrupted"


def of_sittings(rows: pd.DataFrame, sittings: pd.DataFrame) -> pd.Series:
    """Whether each row is of one of these sittings."""
    keys = pd.MultiIndex.from_frame(rows[SITTING])
    return pd.Series(keys.isin(pd.MultiIndex.from_frame(decoded(sittings[SITTING]))), rows.index)


def without_copies(
    rows: pd.DataFrame, sat: pd.DataFrame, known: pd.DataFrame, children: pd.Series
) -> pd.DataFrame:
    """Late rows, less those that say nothing new of these children, as a whole export's do."""
    same = decoded(sat[[*SITTING, "checksum"]]).merge(decoded(known[[*SITTING, "checksum"]]))
    is_new = of_sittings(rows, sat[~of_sittings(sat, same)])
    return rows[is_new | ~rows["student_id"].isin(children)]


def beside_earlier_rows(
    rows: pd.DataFrame, earlier: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Add the rows of late files that are archived or held. The second frame is what is unused.

    Of two sittings of a probe, the new one counts if it is a later attempt or a fuller one.
    """
    new, old = (
        decoded(each[[*SITTING, "attempt", "score"]])
        .groupby(SITTING)
        .agg(attempt=("attempt", "max"), n=("score", "count"))
        .fillna(1)
        for each in (rows, earlier)
    )
    both = new.join(old.add_suffix("_before"), how="inner")
    is_later = (both["attempt"] > both["attempt_before"]) | (both["n"] > both["n_before"])
    is_unused = of_sittings(rows, both[~is_later].reset_index())
    kept = earlier[~of_sittings(earlier, both[is_later].reset_index())]
    return pd.concat([kept, rows[~is_unused]], ignore_index=True), rows[is_unused]


def with_issued_probes(
    late: Scores, issued: Scores, is_resit: pd.Series, policy: Policy
) -> tuple[Scores, pd.DataFrame]:
    """The scores of each child with a late sitting that counts, and why the other sittings do not.

    One counts if the issued sitting of that probe is lacking or was interrupted, or if it is a
    whole resit. `is_resit` is by student and probe. A child keeps their other issued probes.
    """
    judged, then = (
        mark_left_out(scores.probes, issued.probes, (), policy).set_index(SITTING)
        for scores in (late, issued)
    )
    # As in an open term, an attempt is set beside the usual one, whatever else the child sat.
    n, least = judged["n_scorable"], policy.bands.cut_short_share * judged["usual_n_scorable"]
    new = (judged["left_out"] == STOPPED) | is_cut_short(n, least, n, judged["raw_score"])
    old = then["left_out"].isin([STOPPED, CUT_SHORT])
    has_whole = new.index.isin(old.index[~old])
    is_again = is_resit.reindex(new.index, fill_value=False)
    why = pd.Series(CORRECTION, new.index).mask(is_again, INTERRUPTED)
    is_unused = has_whole & (new | ~is_again).to_numpy()
    used = late.probes[~is_unused]
    others = issued.probes.merge(used[CHILD].drop_duplicates())
    probes = pd.concat([used, others]).drop_duplicates(SITTING, ignore_index=True)
    ids = late.children["student_id"]
    children = late.children[
        ids.isin(used["student_id"]) | ~ids.isin(issued.children["student_id"])
    ]
    return Scores(children, probes, late.items), why[is_unused].rename("why").reset_index()
