"""A scored and labelled pack."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rt_platform.base.policy.model import Policy
from rt_platform.outcomes.design import PackDesign, design
from rt_platform.outcomes.labels import pack_cuts, with_labels
from rt_platform.outcomes.patterns import collapse
from rt_platform.outcomes.scoring import Posteriors, posteriors
from rt_platform.outcomes.tables.columns import RATING_ONLY

EVIDENCE = ["student_id", "year_level", "source", "rating", "pat_distance_days"]
CURVES_PER_SOURCE = 200


@dataclass(frozen=True)
class Pack:
    students: pd.DataFrame  # with the `pattern` of each student's evidence
    by_rating: pd.DataFrame
    cuts: pd.DataFrame
    densities: pd.DataFrame


def score_pack(
    students: pd.DataFrame, pat: pd.DataFrame, draws: pd.DataFrame, policy: Policy
) -> Pack:
    """Score and label the students of one pack from the draws of its fit."""
    model = design(students, pat, policy)
    # Scored together, a stand-in shares its pattern, so its very numbers, with real children.
    everyone = pd.concat([students[EVIDENCE], _rating_only_stand_ins(model)], ignore_index=True)
    real = everyone.index < len(students)
    patterns = collapse(everyone, pat)
    scored = posteriors(patterns, draws, model)
    scores = everyone.assign(pattern=patterns.of_student).join(scored.summary, on="pattern")
    cuts = pack_cuts(model.levels, scores.loc[real, "eta_se"], policy.outcomes)
    labelled = with_labels(scores, cuts, policy.outcomes)
    return Pack(
        students=labelled[real],
        by_rating=labelled[~real].drop(columns="student_id"),
        cuts=cuts.reset_index(),
        densities=_densities(labelled[real], scored),
    )


def _rating_only_stand_ins(model: PackDesign) -> pd.DataFrame:
    """One child for each rating in each rated year level, with no other evidence."""
    ratings = pd.MultiIndex.from_product(
        [model.rated_levels, range(1, model.categories + 1)], names=["year_level", "rating"]
    )
    stand_ins = ratings.to_frame(index=False).assign(source=RATING_ONLY)
    return stand_ins.astype({"year_level": "str", "rating": "Int64"})


def _densities(students: pd.DataFrame, scored: Posteriors) -> pd.DataFrame:
    """Posterior curves, evenly spread over attainment within each source."""
    kinds = students.groupby(["pattern", "year_level", "source", "risk_band", "eta_z"]).size()
    curves = kinds.reset_index(name="n").sort_values(["source", "eta_z", "pattern"])
    by_source = curves.groupby("source")
    stride = np.ceil(by_source["n"].transform("size") / CURVES_PER_SOURCE)
    curves = curves[by_source.cumcount() % stride == 0].reset_index(drop=True)
    points = curves.loc[curves.index.repeat(scored.eta.shape[1])].reset_index(names="curve")
    return points.assign(
        eta=scored.eta[curves["pattern"]].ravel(), density=scored.density[curves["pattern"]].ravel()
    )
