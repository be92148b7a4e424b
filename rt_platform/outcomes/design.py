"""The shape of one pack's model: its year levels, PAT types and rating scale."""

from dataclasses import dataclass

import pandas as pd

from rt_platform.base.policy.model import Policy
from rt_platform.errors import InputError
from rt_platform.outcomes.norms import NORM_POLICY, required_norms

DESIGN_POLICY = (
    *NORM_POLICY,
    "outcomes.rating_categories",
    "outcomes.rating_intercept",
    "outcomes.reference_type",
)
DAYS_PER_UNIT = 100


@dataclass(frozen=True)
class PackDesign:
    # By year level: norm_mean, norm_sd, and the origin and unit of η in the rating equation.
    levels: pd.DataFrame
    rated_levels: list[str]
    types: list[str]  # the reference type first
    categories: int
    shared_intercept: bool

    @property
    def own_intercept(self) -> list[str]:
        """The year levels whose α is free."""
        return [] if self.shared_intercept else self.rated_levels[1:]


def design(students: pd.DataFrame, pat: pd.DataFrame, policy: Policy) -> PackDesign:
    """The model for these students and their gated records."""
    if pat.empty:
        raise InputError(
            "No PAT record of this year passes the type gate, and ratings alone cannot be placed "
            "on the PAT scale. Deliver records of a type that outcomes.pat_types includes; "
            "`rt-platform export outcome_evidence.type_gate` counts those that were delivered."
        )
    norms = required_norms(policy, students["year_level"].unique())
    rated = set(students.loc[students["rating"].notna(), "year_level"].unique())
    shared = policy.outcomes.rating_intercept == "shared"
    scale = norms.iloc[0] if shared else norms
    return PackDesign(
        levels=norms.assign(origin=scale["norm_mean"], unit=scale["norm_sd"]),
        rated_levels=[level for level in norms.index if level in rated],
        types=_reference_first(pat["pat_type"], policy.outcomes.reference_type),
        categories=policy.outcomes.rating_categories,
        shared_intercept=shared,
    )


def _reference_first(pat_types: pd.Series, preferred: str) -> list[str]:
    counts = pat_types.value_counts().sort_index()
    reference = preferred if preferred in counts.index else counts.idxmax()
    return [reference, *counts.index.drop(reference)]
