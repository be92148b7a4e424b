"""What a principal reads in their school's workbook."""

from typing import NamedTuple

from rt_platform.achievement import tables as bands
from rt_platform.analysis.screener.list_tables import HELD, NOT_ASSESSED, SIT_AGAIN


class Entry(NamedTuple):
    label: str
    meaning: str
    fill: str = ""


NO_BAND = "no_band"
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
    SIT_AGAIN: Entry(
        "Sit again",
        "The child began the screener, but it was stopped or cut short, or they were not given the "
        "usual tasks. That says nothing about their risk. Have them sit the usual screener again.",
        "D9E6F5",
    ),
    HELD: Entry(
        "Results held",
        "The child's results are held because of a fault in a file, which says nothing about the "
        "child. Do not test them again unless you are asked to. Ask the office that sent this "
        "list, and go by your own assessment until then.",
        "E6EAEE",
    ),
    NOT_ASSESSED: Entry(
        "Not assessed",
        "No answers have come from this child this term. That says nothing about their risk. If "
        "they have not sat the screener, arrange a sitting or check their skills in another way.",
        "E6EAEE",
    ),
    NO_BAND: Entry(
        "No band",
        "The child sat the screener, but too few children have sat the same tasks to compare them "
        "fairly. A band may follow as more schools sit. Go by your own assessment.",
        "E6EAEE",
    ),
    bands.LOW_RISK: Entry(
        "Low risk",
        "The score gives no cause for concern. Some children with this band still end the year "
        "behind, so act on any concern of your own.",
    ),
}
SHORT_BANDS = {bands.HIGH_RISK: "High", bands.MODERATE_RISK: "Moderate", bands.LOW_RISK: "Low"}
WAITING = (SIT_AGAIN, HELD, NOT_ASSESSED)
AGAIN = Entry(
    "At risk {} times running",
    "The child was at risk at each of their last sittings, in whichever year or school. That is "
    "much less likely to be chance than one low score, so these children come first.",
)
NEWLY = Entry("Newly at risk", "The child was low risk at their last sitting.")
NO_LONGER = Entry(
    "No longer at risk",
    "The child was at risk at their last sitting. One better score can be chance, so see that "
    "their classwork agrees before you end any support.",
    "DCEFD9",
)
LAST_TIME = Entry(
    "At risk last time", "The child has no band this term, and was at risk at their last sitting."
)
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
    "Another way of scoring the same answers puts the child clearly outside the at-risk group. "
    "The band stands. Look at their classwork before you act on it.",
)
MAY_NEED_SUPPORT = Entry(
    "May need support",
    "Another way of scoring the same answers puts the child clearly in the at-risk group. The band "
    "stands. Check their understanding. These marks can come a while after the bands do.",
)
MARKS = {
    "Since last time": (AGAIN, NEWLY, NO_LONGER, LAST_TIME),
    "Cautions": tuple(CAUTIONS.values()),
    "Second looks": (MAY_BE_STRONGER, MAY_NEED_SUPPORT),
}
NOT_ON_ROSTER, NO_SCHOOL = "Not on the roster", "Children with no school"

PURPOSE = (
    "Each term's sheet lists your children class by class, with those at risk first, and with "
    "their earlier bands. A band compares a child's score with those of the whole year level, "
    "across all the schools that were screened. It is a prompt to look more closely."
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
NO_RESULTS = "No results have come for these children. If they have sat, ask the office first."
TO_DO = {
    SIT_AGAIN: "Sit again: the sitting could not be used. Please have these children sit again.",
    HELD: "Results held: a file has a fault. Do not test these children again unless asked to.",
}
PROVISIONAL = "The bands for {} are provisional. A few may change as more schools' results come."
FROM_RISK = (
    "These bands weigh how many answers were right, how hard those questions were, and the child's "
    "earlier results this year. The method was checked against an earlier year's end-of-year "
    "tests. It uses no recorded time."
)
SIMULATED = "Simulated data: these are not real children."

ABOVE_THE_SUMMARY = (
    "These figures show how much help is needed, and not how well a school teaches. Schools take "
    "in different children, and a small group's share moves a great deal by chance. At risk means "
    "high or moderate risk, and shares are of the children with a band."
)
SUMMARY_HEADER = (
    *("Year level", "Listed", "With a band"),
    *("At risk", "Share here", "Share in all schools"),
    *("High risk", "Share here", "Share in all schools"),
    *(RESULTS[code].label for code in WAITING),
)
STILL = "Still at risk: {still} of the {n} at risk last time who have a band now ({share:.0%})."
ELSEWHERE = (
    "Many children leave the at-risk group by chance alone, so compare with like children: those "
    "in other schools with the same year level and earlier band. Of them, {share:.0%} still are. "
    "At that rate, {fewest} to {most} of yours would be usual."
)
