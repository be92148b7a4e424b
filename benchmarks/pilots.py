"""Pilots drawn from one large simulated year level, with cheap stand-ins for the fits.

The answers, bands and outcomes are the simulator's and the platform's own. A Rasch posterior mode
stands in for A2, and regressions on each pilot's own PAT and ratings for Pack B.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr, ndtri

from benchmarks.pack_years import POLICY
from rt_platform.achievement.a2.rows import a2_rows
from rt_platform.achievement.bands import ACCURACY_COLUMNS
from rt_platform.achievement.item_statistics import credits
from rt_platform.achievement.tables import AT_RISK
from rt_platform.analysis.screener.criteria import P25
from rt_platform.analysis.screener.issued import with_pat
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.outcomes import MISSING_TYPE
from rt_platform.outcomes.evidence import student_evidence
from rt_platform.outcomes.fitting import fit_pack
from rt_platform.simulation import outcomes as simulated
from rt_platform.simulation.workspace import simulate_workspace
from rt_platform.simulation.worlds import as_answered, issued_bands

LEVEL = "year1"
NORMS = pd.DataFrame(
    [(level, *norm) for level, norm in simulated.NORMS.items()],
    columns=["year_level", "norm_mean", "norm_sd"],
)


def screened(students: int, seed: int, terms: list[str]) -> pd.DataFrame:
    """A row for each banded person-administration, with the child's true traits."""
    with TemporaryDirectory() as name:
        root = Path(name)
        simulate_workspace(
            root,
            students,
            seed,
            year_levels=[LEVEL],
            terms=terms,
            outcomes=False,
            file_format="parquet",
        )
        sittings = []
        for term in terms:
            rows = as_answered(pd.read_parquet(root / "inbox/responses" / term)).assign(term=term)
            bands = issued_bands(rows, term)[
                ["student_id", "band", "percentile", *ACCURACY_COLUMNS]
            ]
            sittings.append(bands.join(_a2(rows), on="student_id").assign(term=term))
        traits = pd.read_csv(root / "truth/students.csv").rename(columns={"theta": "ability"})
    return pd.concat(sittings).merge(traits[[*simulated.IDENTITY, "ability", "speed"]])


def _a2(answers: pd.DataFrame) -> pd.DataFrame:
    rows = a2_rows(answers, Policy())
    person, ids = pd.factorize(rows["student_id"])
    item, credit = rows.groupby(["probe", "item_id"]).ngroup().to_numpy(), credits(rows)
    theta, ease = np.zeros(len(ids)), np.full(item.max() + 1, logit(credit.mean()))
    for _ in range(10):
        for index, values in ((item, ease), (person, theta)):
            right = expit(theta[person] + ease[item])
            information = 1 + np.bincount(index, right * (1 - right))
            values += (np.bincount(index, credit - right) - values) / information
    return pd.DataFrame({"theta": theta, "theta_sd": information**-0.5}, ids)


def some_schools(children: pd.DataFrame, schools: int, rng: np.random.Generator) -> pd.DataFrame:
    chosen = rng.choice(np.array(children["school_id"].unique()), schools, replace=False)
    return children[children["school_id"].isin(chosen)].reset_index(drop=True)


def end_of_year(
    children: pd.DataFrame,
    rng: np.random.Generator,
    teaching: float = 0,
    fitted: bool = False,
    **world: float,
) -> pd.DataFrame:
    """The children with their outcomes. `teaching` goes to those flagged in any term.

    `ends_low` is the truth, and `truly_low` is what it would have been with no teaching.
    With `fitted`, the test's noise and offsets come from a real fit of Pack B.
    """
    flagged = children["band"].isin(AT_RISK)
    taught = teaching * flagged.groupby(children["student_id"]).transform("any")
    students = children.assign(theta=children["ability"], at_risk=flagged, taught=taught)
    students = students.sort_values("term").drop_duplicates("student_id", keep="last")
    made = simulated.simulate_outcomes(students, rng, **world)
    truth = made.truth.rename(columns={"below_p25": "ends_low", "below_p25_untaught": "truly_low"})
    known = _packed(
        students[["student_id", "year_level"]].reset_index(drop=True), made, rng, fitted
    )
    return children.merge(truth).merge(known).assign(p_risk=np.nan, below_p25=np.nan)


def _packed(
    students: pd.DataFrame,
    made: simulated.SimulatedOutcomes,
    rng: np.random.Generator,
    fitted: bool,
) -> pd.DataFrame:
    """The test's noise is drawn from its prior, since a pilot says little about it."""
    rating = made.ratings.set_index("student_id")["rating"]
    pat = made.pat[made.pat["pat_type"] != simulated.ADAPTIVE]
    days = (simulated.REFERENCE_DATE - pd.to_datetime(pat["tested_on"], format="%d-%m-%Y")).dt.days
    score = pat["scale_score"] + simulated.GROWTH_PER_YEAR * days / 365
    types = [simulated.EARLY_YEARS, simulated.UNTYPED]
    ratings = pat["student_id"].map(rating).fillna(0).to_numpy()[:, None] == np.arange(6)
    design = np.column_stack([pat["pat_type"].to_numpy()[:, None] == types, ratings])
    fit = {
        "parameter": ["sigma_pat", "sigma_time", *(f"delta[{name}]" for name in types)],
        "mean": [
            simulated.SIGMA_PAT * rng.lognormal(0, 0.3),
            simulated.SIGMA_TIME,
            *np.linalg.lstsq(design.astype(float), score)[0][:2],
        ],
    }
    records = pat.assign(carried_score=score, distance_days=days)
    parameters = pd.DataFrame(fit)
    if fitted:
        records = records.replace({"pat_type": {simulated.UNTYPED: MISSING_TYPE}})
        evidence = student_evidence(records, made.ratings)
        parameters = fit_pack(evidence, records, Policy.model_validate(POLICY)).fit.summary
    students = with_pat(students, records, parameters, NORMS)
    return students.assign(
        **_pack_b(students["pat"], students["pat_se"], students["student_id"].map(rating)),
    )


def _pack_b(pat: pd.Series, se: pd.Series, rating: pd.Series) -> dict[str, pd.Series]:
    """A normal posterior from the regression of PAT on the rating, and then from PAT itself."""
    place = ndtri((rating.rank() - 0.5) / rating.count())
    place = (place - place.mean()) / place.std()
    both = pat.notna() & place.notna()
    slope, centre = np.polyfit(place[both], pat[both], 1)
    slope = np.clip(slope, 0.1, 0.95)
    by_rating, by_pat = 1 / (1 - slope**2 * place.notna()), (se**-2).fillna(0)
    precision = (by_rating + by_pat).where(pat.notna() | place.notna())
    mean = (by_rating * slope * place.fillna(0) + by_pat * (pat - centre).fillna(0)) / precision
    return {
        "attainment": mean,
        "attainment_sd": precision**-0.5,
        "p_pack_b": ndtr((P25 - centre - mean) * precision**0.5),
    }
