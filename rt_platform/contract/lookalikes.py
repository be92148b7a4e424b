"""Ids that differ only in leading zeros or case, as a spreadsheet leaves them."""

import pandas as pd

from rt_platform.base.inputs.cells import loose_ids
from rt_platform.base.inputs.coded import distinct, is_among
from rt_platform.base.inputs.enrolments import Roster
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import ORIGIN
from rt_platform.base.schema.frames import decoded


def lookalikes(judged: pd.DataFrame, roster: Roster, policy: Policy, term: str) -> pd.DataFrame:
    """The first row of each id that an earlier row spells another way, beside that row.

    They are two children if the roster lists both, or if they gave other answers in one attempt
    at one probe. The same answers are a copy.
    """
    ids = distinct(judged["student_id"])
    alike = ids[loose_ids(ids).duplicated(keep=False)]
    if alike.empty:
        return judged[:0]
    own = judged[judged["student_id"].isin(alike)]
    rows = decoded(own[["student_id", "probe", *ORIGIN]]).assign(
        attempt=own["attempt"].fillna(1),
        answer=pd.util.hash_pandas_object(own[["item_id", "score"]], index=False),
    )
    rows["loose"] = loose_ids(rows["student_id"])
    sitting = ["loose", "probe", "attempt"]
    answers = rows.groupby([*sitting, "student_id"])["answer"].sum().groupby(sitting).nunique()
    children = rows.drop_duplicates("student_id")
    is_enrolled = is_among(children["student_id"], roster.current["student_id"])
    first = children.groupby("loose")[ORIGIN].transform("first")
    children = children.assign(
        other_file=first["source_file"],
        other_row=first["source_row"],
        are_two_children=is_enrolled.groupby(children["loose"]).transform("all")
        | children["loose"].isin(answers[answers > 1].index.get_level_values("loose")),
    )
    is_accepted = policy.responses.accepts("one_id_for_each_child", children, term)
    either = is_accepted.groupby(children["loose"]).transform("any")
    return children.assign(is_accepted=either)[children.duplicated("loose")]


def respelt_from_roster(
    rows: pd.DataFrame, roster: Roster, policy: Policy, term: str
) -> pd.DataFrame:
    """The first row of each id that the roster lacks, while it has that of a child with no rows."""
    ids, enrolled = distinct(rows["student_id"]), roster.current["student_id"]
    strangers, unseen = ids[~is_among(ids, enrolled)], enrolled[~is_among(enrolled, ids)]
    respelt = strangers[is_among(loose_ids(strangers), loose_ids(unseen))]
    found = rows[rows["student_id"].isin(respelt)].drop_duplicates("student_id")
    return found.assign(is_accepted=policy.responses.accepts("one_id_for_each_child", found, term))
