"""What a principal reads in their school's workbook."""

from typing import NamedTuple

from rt_platform.achievement import tables as bands


class Entry(NamedTuple):
    label: str
    meaning: str
    fill: str = ""


NOT_ASSESSED, NO_BAND = "not_assessed", "no_band"
# In the order of a class's list.
RESULTS = {
    bands.HIGH_RISK: Entry(
        "High risk",
        "Among the lowest scores in the year level this term. Check the child's number skills "
        "yourself soon, and plan support if you see the same.",
        "F6CDBB",
    ),
    bands.MODERATE_RISK: Entry(
        "Moderate risk",
        "A low score for the year level this term. Watch the child's progress closely, and "
        "consider small-group teaching.",
        "FCEBC0",
    ),
    NOT_ASSESSED: Entry(
        "Not assessed",
        "No answers from this child count this term. That says nothing about their risk. If they "
        "were enrolled then, arrange a sitting or check their skills in another way.",
        "E6EAEE",
    ),
    NO_BAND: Entry(
        "No band",
        "The child sat the screener, but too few children sat the same tasks to compare them "
        "fairly. Go by your own assessment.",
        "E6EAEE",
    ),
    bands.LOW_RISK: Entry(
        "Low risk",
        "The score gives no cause for concern. Some children with this band still end the year "
        "behind, so act on any concern of your own.",
    ),
}
CAUTIONS = {
    bands.ACCURATE_BUT_FEW_REACHED: Entry(
        "Accurate, but reached few items",
        "The child got most of what they tried right, and scored low because they tried few "
        "items. They may be careful, and not behind. Check without a time limit before you act.",
    ),
    bands.PART_FORM: Entry(
        "From part of the screener",
        "The child missed a task, did not get far into it, or was given another version of it. "
        "The band rests on their other tasks, so it is less certain.",
    ),
    bands.RANKED_APART: Entry(
        "Compared with a smaller group",
        "The child's tasks were not those of most of the year level, so the band compares them "
        "only with the children who sat such tasks.",
    ),
}
MAY_BE_STRONGER = Entry(
    "May be stronger than the band",
    "A second score, which does not count unreached items against a child, puts them clearly "
    "outside the at-risk group. The band stands. Look at their classwork before you act on it.",
)
MAY_NEED_SUPPORT = Entry(
    "May need support",
    "That second score puts the child clearly in the at-risk group, though their band does not. "
    "They may answer many items and get many wrong. The band stands. Check their understanding.",
)
NOT_ON_ROSTER = "Not on the roster"

PURPOSE = (
    "Each term's sheet lists your children class by class, with those at risk first. A band "
    "compares a child's score with those of the whole year level, across all the schools that were "
    "screened. It is a prompt to look more closely."
)
MISUSES = (
    "A band is not a diagnosis, or a measure of what a child can become. The screener is short: it "
    "flags some children who are doing well, and misses some who are not.",
    "Do not use a band alone to stream a child, to hold them back, or to give or refuse support.",
    "Do not use bands to judge a teacher, a class or a school.",
    "A change of band does not measure growth. A child can learn a great deal and keep their band.",
    "Do not display this list or read it out. Give each teacher only their own class's page.",
)
ABOVE_THE_LIST = "A band is a prompt to look more closely, not a diagnosis. See “How to read this”."
NO_ROSTER = "There was no usable roster, so classes and children who were absent are not shown."
NO_SECOND_LOOK = "Second looks are not available for this list."
SIMULATED = "Simulated data: these are not real children."
