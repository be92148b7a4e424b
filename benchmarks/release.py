"""How often a pilot's evidence releases the risk model, and what the next year's lists gain.

Run as `python -m benchmarks.release`. Nothing is sampled: see pilots.py for the stand-ins. It exits
with status 1 unless a better model is released 8 times in 10, and finds 8 points more, and one that
is no better is released at most 1 time in 10.
"""

import argparse
import sys
from typing import Any

import pandas as pd

from benchmarks.worlds import TEACHING, everyone, pilots
from rt_platform.achievement.tables import AT_RISK
from rt_platform.analysis.evidence.children import by_person
from rt_platform.analysis.release import gates, sent
from rt_platform.analysis.release.readiness import stands_in_the_way
from rt_platform.analysis.screener import risk
from rt_platform.base.policy.model import Policy
from rt_platform.simulation.worlds import SPEED_ADDS

POLICY = Policy()
ACTED_ON = {"copying": 0.5, "teaching": TEACHING}
# Earlier terms help the risk model in every world, so it is no better only with a single term.
BETTER: dict[str, dict[str, Any]] = {
    "speed adds nothing": {"terms": 3},
    "the same, with copying and teaching": {"terms": 3, **ACTED_ON},
    "the same, 20 schools": {"terms": 3, "schools": 20},
}
A_LITTLE_BETTER: dict[str, dict[str, Any]] = {
    "speed adds most": {"terms": 3, "speed_effect": SPEED_ADDS["most"]},
    "one term, speed adds nothing": {"terms": 1},
    "one term, speed adds something": {"terms": 1, "speed_effect": SPEED_ADDS["something"]},
}
NO_BETTER: dict[str, dict[str, Any]] = {
    "one term, speed adds most": {"terms": 1, "speed_effect": SPEED_ADDS["most"]},
    "the same, acted on": {"terms": 1, "speed_effect": SPEED_ADDS["most"], **ACTED_ON},
}


def decide(pilot: pd.DataFrame, whole: pd.DataFrame) -> dict[str, float]:
    """The gates on a pilot, and its frozen model on the schools that were not in it."""
    scored, models = risk.fit(pilot, POLICY.screening.min_students)
    scored = scored.assign(p_risk=scored["p_below_p25"], fit_status="pass")
    found = gates.risk_gates(scored, by_person(scored)[["school_id"]], POLICY)
    later = risk.predict(whole[~whole["school_id"].isin(pilot["school_id"])], models)
    listed = sent.reordered(later.assign(p_risk=later["p_below_p25"]), POLICY.bands).isin(AT_RISK)
    live, low = later["band"].isin(AT_RISK), later["truly_low"]
    return {
        "with PAT": pilot.dropna(subset="pat")["student_id"].nunique(),
        "released": not stands_in_the_way(found).any(),
        "found by M0": live[low].mean(),
        "gain": listed[low].mean() - live[low].mean(),
        "flags, over M0's": listed.sum() / live.sum(),
    }


def in_world(n: int, world: dict[str, Any]) -> pd.Series:
    found = pd.DataFrame(decide(*pair) for pair in pilots(n, **world))
    everyone.cache_clear()
    gains = found["gain"][found["released"]]
    return pd.concat(
        [found.mean(), pd.Series({"gain if released": gains.mean(), "least": gains.min()})]
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pilots", type=int, default=50)
    n, worlds = parser.parse_args().pilots, BETTER | A_LITTLE_BETTER | NO_BETTER
    table = pd.DataFrame({name: in_world(n, world) for name, world in worlds.items()}).T
    print(table.round(3).to_string())
    better, no_better = table.loc[list(BETTER)], table.loc[list(NO_BETTER)]
    is_found = (better["released"] >= 0.8) & (better["gain if released"] >= 0.08)
    return int(not (is_found.all() and (no_better["released"] <= 0.1).all()))


if __name__ == "__main__":
    sys.exit(main())
