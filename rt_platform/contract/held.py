"""Children who sat, and whose rows no result may use. The frames are as responses.held."""

import pandas as pd

from rt_platform.base.inputs import cells
from rt_platform.base.inputs.coded import is_among, recode, run_starts
from rt_platform.base.inputs.enrolments import Roster
from rt_platform.base.inputs.inbox import Withdrawn
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import ORIGIN
from rt_platform.base.schema.frames import conform_all, decoded
from rt_platform.contract.set_aside import WHO
from rt_platform.contract.tables import HELD, OTHER_YEAR_LEVEL, SET_ASIDE


def in_other_year_level(rows: pd.DataFrame, roster: Roster) -> pd.DataFrame:
    """The children whose probes suit the roster's year level as well as the one `delivered_as`.

    A probe suits a level by the share of its other children who sat it. Until a level has any,
    a probe suits it by the share of the other level who did not.
    """
    enrolled = roster.current.set_index("student_id")["year_level"]
    if enrolled.empty:
        return conform_all(HELD, []).assign(delivered_as="")
    keys = ["student_id", "year_level", "probe"]
    sat = rows[[*WHO, "probe", *ORIGIN]].iloc[run_starts(rows, keys)].dropna(subset=keys)
    sat = sat.drop_duplicates(["student_id", "probe"])
    sat["enrolled"] = recode(sat["student_id"], lambda ids: ids.map(enrolled).astype("string"))
    sat = decoded(sat)
    is_doubted = sat["enrolled"].notna() & (sat["enrolled"] != sat["year_level"])
    others, doubted = sat[~is_doubted], sat[is_doubted]
    n_children = others.drop_duplicates("student_id")["year_level"].value_counts()
    shares = others.value_counts(["year_level", "probe"]).div(n_children, level="year_level")

    def suits(level: str) -> pd.Series:
        share = doubted.join(shares.rename("share"), on=[level, "probe"])["share"]
        return share.fillna(0).where(doubted[level].isin(n_children.index))

    as_enrolled, as_delivered = suits("enrolled"), suits("year_level")
    lead = as_enrolled.fillna(1 - as_delivered) - as_delivered.fillna(1 - as_enrolled)
    # Chance absences make two levels' shares differ a little, even on the same probes.
    found = doubted[lead.groupby(doubted["student_id"]).transform("mean") > -0.25]
    return found.drop_duplicates("student_id").assign(
        delivered_as=found["year_level"], year_level=found["enrolled"], reason=OTHER_YEAR_LEVEL
    )


def set_aside(
    pieces: list[pd.DataFrame],
    students: pd.DataFrame,
    roster: Roster,
    policy: Policy,
    withdrawn: Withdrawn,
) -> pd.DataFrame:
    """The children of these rows, which no gate has judged.

    The ids may be what is wrong with them. So each takes the spelling that the roster or the other
    files give it, and an id that neither has is believed only if they have most of its file's.
    """
    pieces = [each.drop_duplicates("student_id") for each in pieces if "student_id" in each]
    found = pd.concat([decoded(each[[*WHO, *ORIGIN]]) for each in pieces], ignore_index=True)
    found = found.dropna(subset="student_id").astype(dict.fromkeys(WHO, "str"))
    if found.empty:
        return conform_all(HELD, [])
    found = found[~withdrawn(found["student_id"])]
    known = pd.concat([decoded(students[WHO]), roster.current[WHO]]).drop_duplicates("student_id")
    is_exact = is_among(found["student_id"], known["student_id"])
    spelling = known["student_id"].groupby(cells.loose_ids(known["student_id"]).array).first()
    respelt = cells.loose_ids(found["student_id"]).map(spelling).astype("str")
    ids = found["student_id"].where(is_exact, respelt.fillna(found["student_id"]))
    given = known.set_index("student_id").reindex(ids).set_axis(found.index)
    levels = {name: level.aliases for name, level in policy.year_levels.items()}
    level = given["year_level"].fillna(
        cells.names(found["year_level"], levels).values.astype("str")
    )
    is_believed = (
        respelt.notna()
        | ~level.isin(roster.current["year_level"])
        | (is_exact.groupby(found["source_file"]).transform("mean") > 0.5)
    )
    return found.assign(
        student_id=ids,
        year_level=level,
        school_id=given["school_id"].fillna(found["school_id"]),
        reason=SET_ASIDE,
    )[is_believed & level.notna()]
