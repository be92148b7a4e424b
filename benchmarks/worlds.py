"""The verdict, the cuts, the risk model and second looks against the truth, in each world.

Run as `python -m benchmarks.worlds`. Only `fitted_packs` samples: see pilots.py for the stand-ins.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.pilots import end_of_year, screened, some_schools
from rt_platform.achievement.tables import AT_RISK
from rt_platform.analysis.screener import accuracy, cuts, risk, teaching
from rt_platform.analysis.screener.criteria import percentiles_of
from rt_platform.analysis.screener.second_looks import second_looks
from rt_platform.base.policy.screening import Screening
from rt_platform.simulation.worlds import SPEED_ADDS

STANDARD = Screening()
TERMS = ["2025-T1", "2025-T3", "2025-T4"]
STUDENTS, YEARS = 20_000, 4  # each year has its own children and items
PILOT_SCHOOLS, TEACHING = 34, 0.3
SCHOOLS = {
    "plain": {},
    "half copy": {"copying": 0.5},
    "half copy, all teach": {"copying": 0.5, "teaching": TEACHING},
}


@cache
def year_level(year: int) -> pd.DataFrame:
    return screened(STUDENTS, year + 1, TERMS)


@cache
def everyone(year: int, terms: int, good: bool = False, **world: float) -> pd.DataFrame:
    """A whole year level with its outcomes. The `good` screener is ability itself."""
    children = year_level(year)
    children = children[children["term"].isin(TERMS[:terms])].reset_index(drop=True)
    if good:
        percentile = percentiles_of(children["ability"], children["term"])
        band = np.where(percentile <= 25, "moderate_risk", "low_risk")
        children = children.assign(percentile=percentile, band=band)
    return end_of_year(children, np.random.default_rng(year), **world)


def pilots(
    n: int, terms: int = 1, schools: int = PILOT_SCHOOLS, good: bool = False, **world: float
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Some schools with outcomes of their own, and the year level that they were drawn from."""
    for number in range(n):
        whole, rng = everyone(number % YEARS, terms, good, **world), np.random.default_rng(number)
        sitting = whole.loc[:, :"speed"].pipe(some_schools, schools, rng)
        yield end_of_year(sitting, rng, **world), whole


def _found(children: pd.DataFrame, flagged: pd.Series, truth: str = "truly_low") -> float:
    return flagged[children[truth]].mean()


def _covers(row: pd.Series, truth: float, name: str = "sensitivity") -> bool:
    return row[f"{name}_lower"] <= truth <= row[f"{name}_upper"]


def _verdicts(pilot: pd.DataFrame) -> pd.DataFrame:
    judged = accuracy.band_accuracy(pilot, STANDARD)
    return judged[judged["rule"] == "at_risk"].set_index("criterion")


def verdicts(n: int, **world: Any) -> pd.DataFrame:
    """M0, which is poor in every world: its sensitivity, its verdict and its proposed cut."""
    rows = []
    for pilot, whole in pilots(n, **world):
        judged = _verdicts(pilot)
        by_pat, by_pack = judged.loc["pat_adjusted"], judged.loc["pack_b_adjusted"]
        truth = _found(whole, whole["band"].isin(AT_RISK), "ends_low")
        proposals = cuts.cuts_and_proposals(pilot.assign(p_pack_b=np.nan), STANDARD)[1]
        proposed = proposals.set_index(["criterion", "score"]).loc["pat_adjusted", "m0"]
        reached = _found(whole, whole["percentile"] <= proposed["cut"])
        rows.append(
            {
                "with PAT": by_pat["n"],
                "true": truth,
                "Pack B": by_pack["sensitivity"],
                "Pack B covers": _covers(by_pack, truth),
                "PAT": by_pat["sensitivity"],
                "covers": _covers(by_pat, truth),
                "met": by_pat["standard"] == "met",
                "not met": by_pat["standard"] == "not_met",
                "cut reached": reached,
                "cut within": _covers(proposed, reached),
                "cut not under": reached >= proposed["sensitivity_lower"],
            }
        )
    return pd.DataFrame(rows)


def fitted_packs(n: int) -> pd.DataFrame:
    """With real fits of Pack B, in the least kind world. Each fit has two year levels.

    Other children of Year 1 stand in for Foundation, and sit its mix of PAT types.
    """
    world = {"speed_effect": SPEED_ADDS["most"], **SCHOOLS["half copy, all teach"]}
    rows = []
    for number in range(n):
        whole, rng = everyone(number % YEARS, 1, **world), np.random.default_rng(number)
        both = some_schools(whole.loc[:, :"speed"], 2 * PILOT_SCHOOLS, rng)
        school, is_older = divmod(pd.factorize(both["school_id"])[0], 2)
        both = both.assign(
            school_id=school.astype(str), year_level=np.where(is_older, "year1", "foundation")
        )
        truth = _found(whole, whole["band"].isin(AT_RISK), "ends_low")
        for level, pilot in end_of_year(both, rng, fitted=True, **world).groupby("year_level"):
            row = _verdicts(pilot).loc["pat_adjusted"]
            rows.append(
                (level, truth, row["sensitivity"], _covers(row, truth), row["standard"] == "met")
            )
    return (
        pd.DataFrame(rows, columns=["level", "true", "PAT", "covers", "met"])
        .groupby("level")
        .mean()
    )


def good_screener(n: int, **world: Any) -> pd.DataFrame:
    rows = []
    for pilot, whole in pilots(n, good=True, **world):
        row = _verdicts(pilot.assign(p_pack_b=np.nan)).loc["pat_adjusted"]
        rows.append(
            {
                "true": _found(whole, whole["band"].isin(AT_RISK)),
                "PAT": row["sensitivity"],
                "met": row["standard"] == "met",
                "not met": row["standard"] == "not_met",
                "not met, if teaching were ignored": row["standard"] == "not_met"
                or row["teaching_may_explain"],
            }
        )
    return pd.DataFrame(rows)


def jumps(n: int, **world: Any) -> pd.DataFrame:
    found = pd.concat(teaching.jumps(pilot) for pilot, _ in pilots(n, **world))
    return _recovered(found, world.get("teaching", 0))


def _recovered(found: pd.DataFrame, truth: float) -> pd.DataFrame:
    covers = (found["jump_lower"] <= truth) & (truth <= found["jump_upper"])
    return pd.DataFrame({"jump": found["jump"], "its SD": found["jump"].std(), "covers": covers})


def large_jumps(n: int) -> pd.DataFrame:
    """Each year is new, since a sample of this size would be much of any one year level."""
    found = []
    for seed in range(n):
        children = screened(STUDENTS, YEARS + 1 + seed, [TERMS[seed % len(TERMS)]])
        for (speed, effect), share in product(SPEED_ADDS.items(), (0.35, 1)):
            world = {"speed_effect": effect, "pat_school_share": share}
            year = end_of_year(children, np.random.default_rng(seed), TEACHING, **world)
            found.append(teaching.jumps(year).assign(speed=speed, with_pat=share))
    each = pd.concat(found).groupby(["speed", "with_pat"], sort=False)
    return each.apply(lambda rows: _recovered(rows, TEACHING).mean())


def frozen_models(n: int, **world: Any) -> pd.DataFrame:
    """A pilot's risk model of three terms, on the whole year level and with as many flags."""
    rows = []
    for pilot, whole in pilots(n, terms=len(TERMS), **world):
        later = whole[~whole["school_id"].isin(pilot["school_id"])]
        scored = risk.predict(later, pd.DataFrame(risk.models_of(pilot, STANDARD.min_students)))
        for name, term in scored.groupby("term"):
            banded, low = term["band"].isin(AT_RISK), term["truly_low"]
            by_risk = term["p_below_p25"].rank(ascending=False, method="first") <= banded.sum()
            marked = second_looks(term.assign(p_risk=term["p_below_p25"]), STANDARD)["second_look"]
            by_a2 = second_looks(term, STANDARD)["second_look"]
            gain = _found(term, by_risk) - _found(term, banded)
            rows.append(
                {
                    "M0": _found(term, banded),
                    "A2": _found(term, term["theta"].rank() <= banded.sum()),
                    "risk model": _found(term, by_risk),
                    "gain in term 1": gain if name == TERMS[0] else np.nan,
                    "low, of A2's support": low[by_a2].mean(),
                    "low, of the unflagged": low[~banded].mean(),
                    "level error": abs(term["p_below_p25"].mean() - low.mean()),
                    "stronger": (marked & banded).mean(),
                    "stronger and low": (marked & banded & low).mean(),
                    "support": (marked & ~banded).mean(),
                    "support and low": (marked & ~banded & low).mean(),
                }
            )
    table = pd.DataFrame(rows)
    for mark in ("stronger", "support"):
        table[f"low, of {mark}"] = table.pop(f"{mark} and low").sum() / table[mark].sum()
    return table


def in_each_world(
    study: Callable[..., pd.DataFrame], n: int, doing: Iterable[str] = SCHOOLS, **options: Any
) -> pd.DataFrame:
    """A study's means, by what speed adds and by what schools do."""
    means = {}
    for (speed, effect), schools in product(SPEED_ADDS.items(), doing):
        means[speed, schools] = study(n, speed_effect=effect, **SCHOOLS[schools], **options).mean()
        everyone.cache_clear()
    return pd.DataFrame(means).T


def under_teaching(study: Callable[..., pd.DataFrame], n: int, **options: Any) -> pd.DataFrame:
    return pd.DataFrame({sd: study(n, teaching=sd, **options).mean() for sd in (0, TEACHING)}).T


SMALL, LARGE = 14, STUDENTS // 25  # schools: five of them with PAT, and all
STUDIES: dict[str, Callable[[int], pd.DataFrame]] = {
    "verdicts": lambda n: in_each_world(verdicts, n),
    "small_verdicts": lambda n: in_each_world(
        verdicts, n // 2, ["half copy, all teach"], schools=SMALL
    ),
    "fitted_packs": lambda n: fitted_packs(n // 5),
    "good_screener": lambda n: under_teaching(good_screener, n),
    "large_good_screener": lambda n: under_teaching(good_screener, n // 5, schools=LARGE),
    "jumps": lambda n: under_teaching(jumps, n),
    "large_jumps": lambda n: large_jumps(n // 4),
    "frozen_models": lambda n: in_each_world(frozen_models, n // 10),
    "small_frozen_models": lambda n: in_each_world(frozen_models, n // 10, schools=SMALL),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(STUDIES), help=", ".join(STUDIES))
    parser.add_argument("--pilots", type=int, default=200)
    options = parser.parse_args()
    for name in options.studies:
        print(name, STUDIES[name](options.pilots).round(3).to_string(), "", sep="\n", flush=True)
