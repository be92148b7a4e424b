"""How far each school-day event moves the bands of 800 simulated children from a tidy term's."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from rt_platform.achievement.bands import band_term
from rt_platform.achievement.m0 import score_m0
from rt_platform.achievement.tables import AT_RISK
from rt_platform.base.policy.model import Policy
from rt_platform.simulation.school_days import TIDY, SchoolDays
from rt_platform.simulation.workspace import simulate_workspace

STUDENTS, TERM, SEEDS = 800, "2025-T1", range(1, 6)
CRASH_DRAWS = 5


def simulated(level: str, seed: int, days: SchoolDays) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A term's rows, and the truth of its sittings."""
    with TemporaryDirectory() as folder:
        root = Path(folder)
        simulate_workspace(
            root, STUDENTS, seed, year_levels=[level], terms=[TERM], outcomes=False, days=days
        )
        rows = pd.concat(map(pd.read_csv, root.glob("inbox/responses/*/*")), ignore_index=True)
        sittings = pd.read_csv(root / "truth/sittings.csv")
    return rows.assign(is_attempted=rows["score"].notna(), skipped_as=None), sittings


def banded(rows: pd.DataFrame) -> pd.DataFrame:
    children = band_term(score_m0(rows, Policy()), Policy(), TERM).children
    return children.assign(at_risk=children["band"].isin(AT_RISK)).set_index("student_id")


def measure(level: str, seed: int) -> dict[str, float]:
    rows, sittings = simulated(level, seed, TIDY)
    tidy = banded(rows)

    def after(touches: str, **event: float) -> tuple[pd.DataFrame, pd.Series]:
        rows, sittings = simulated(level, seed, replace(TIDY, **event))  # type: ignore[arg-type]
        children = banded(rows)
        return children, children.index.isin(sittings.query(touches)["student_id"])

    excused, is_excused = after("event == 'excused'", excused=0.1)
    absent, _ = after("event == 'absent'", absent=0.02)
    older, is_older = after("older_form", older_form=True)
    abler, is_other = after("event == 'not_offered'", arithmetic_in_abler_schools=True)
    later = rows[(rows["probe"] == sittings["probe"].iloc[0]) & (rows["position"] > 1)]
    flagged = []
    for draw in range(CRASH_DRAWS):
        sound = tidy[~tidy["at_risk"]].sample(30, random_state=100 * seed + draw).index
        crashed = banded(rows.drop(later.index[later["student_id"].isin(sound)]))
        flagged.append(crashed["at_risk"][sound].sum())
    return {
        "tidy: children with a probe left out": tidy["left_out"].count(),
        "excused: at-risk who keep the flag": excused["at_risk"][
            is_excused & tidy["at_risk"]
        ].mean(),
        "excused: other bands that move": (excused["band"] != tidy["band"])[~is_excused].mean(),
        "absence: children with no band": absent["band"].isna().sum(),
        "crash: of 30 low-risk, mean now at risk": sum(flagged) / CRASH_DRAWS,
        "crash: draws with over 2": sum(n > 2 for n in flagged),
        "older form: the school's at-risk count": older["at_risk"][is_older].sum(),
        "older form: its count on the usual form": tidy["at_risk"][is_older].sum(),
        "no arithmetic: at-risk share": abler["at_risk"][is_other].mean(),
        "no arithmetic: their share had they sat it": tidy["at_risk"][is_other].mean(),
    }


if __name__ == "__main__":
    for year_level in ("foundation", "year1"):
        figures = pd.DataFrame({seed: measure(year_level, seed) for seed in SEEDS})
        print(year_level, figures.round(3).to_string(), sep="\n")
