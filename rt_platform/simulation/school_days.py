"""What befalls children on the day: who misses a probe, and whose sitting ends early."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rt_platform.base.policy.screener import DEFAULT_PROBES
from rt_platform.simulation.forms import FORMS, OLDER_FORM_TERM, term_number

NOT_SAT = ("absent_term", "not_offered", "absent", "excused")
ITEMS_BEFORE_A_CRASH = (1, 2)
ITEMS_BEFORE_A_CLASS_STOPS = 3
TIME_USED_IF_STOPPED = (0.15, 0.45)
TIME_USED_IF_INTERRUPTED = (0.3, 0.5)


@dataclass(frozen=True)
class SchoolDays:
    """How often each event happens, as a share of a year level's children in a term."""

    absent_term: float = 0.02
    absent: float = 0.02  # from each probe
    excused: float = 0.04  # the weakest, from the form's second probe
    crashed: float = 0.02  # in one timed probe
    resat: float = 0.5  # of those who crashed
    stopped: float = 0.02  # in one timed probe
    older_form: bool = True  # one school, for the first probe of term 1
    arithmetic_in_abler_schools: bool = True  # otherwise in every school
    stopped_classes: int = 0  # the first so many, in every probe
    yet_to_sit: float = 0.0  # of the schools, the last
    retested: float = 1.0  # only the weakest so many sit, after the year's first term


ORDINARY = SchoolDays()
TIDY = SchoolDays(0, 0, 0, 0, 0, 0, older_form=False, arithmetic_in_abler_schools=False)


def draw_events(
    children: pd.DataFrame, term: str, days: SchoolDays, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """For each probe of the term, each child's `event` and how much of the probe it leaves them.

    The same numbers are drawn whatever the shares, so that changing one changes no other event.
    """
    size = len(children)
    probes = FORMS[children["year_level"].iloc[0]][term_number(term)]
    timed = [probe for probe in probes if DEFAULT_PROBES[probe].timing == "timed"]
    away, crashes, resits, stops = rng.random((4, size))
    crashes_in, stops_in = rng.choice(timed, (2, size))
    is_weakest = children["theta"].rank(pct=True) <= days.excused
    is_interrupted = children["kind"] == "interrupted"
    has_older_form = children["has_older_form"] & (term_number(term) == OLDER_FORM_TERM)
    in_stopped_class = pd.factorize(children["class_id"])[0] < days.stopped_classes
    school = pd.factorize(children["school_id"])[0] + 1
    has_no_sitting = school > round((1 - days.yet_to_sit) * school.max())
    if term_number(term) > 1:
        has_no_sitting |= children["theta"].rank(pct=True).to_numpy() > days.retested
    events = {}
    for place, probe in enumerate(probes):
        is_arithmetic = DEFAULT_PROBES[probe].family == "arithmetic"
        crashed = (crashes < days.crashed) & (crashes_in == probe)
        first_that_applies = {
            "absent_term": (away < days.absent_term) | has_no_sitting,
            "not_offered": ~children["sits_arithmetic"] & is_arithmetic,
            "absent": rng.random(size) < days.absent,
            "excused": is_weakest & (place == 1),
            "resat": crashed & (resits < days.resat) & ~in_stopped_class,
            "crashed": crashed | in_stopped_class,
            "stopped": (stops < days.stopped) & (stops_in == probe),
        }
        event = np.select(list(first_that_applies.values()), list(first_that_applies), "none")
        time_used = np.where(is_interrupted, rng.uniform(*TIME_USED_IF_INTERRUPTED, size), 1)
        events[probe] = pd.DataFrame(
            {
                "event": event,
                "older_form": has_older_form & (place == 0),
                "crashes_after": np.where(
                    in_stopped_class,
                    ITEMS_BEFORE_A_CLASS_STOPS,
                    rng.choice(ITEMS_BEFORE_A_CRASH, size),
                ),
                "time_used": np.where(
                    event == "stopped", rng.uniform(*TIME_USED_IF_STOPPED, size), time_used
                ),
            },
            index=children.index,
        )
    return events
