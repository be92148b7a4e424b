"""Nothing that has not met its gates reaches a school."""

from rt_platform.expectations.rule import Rule, among, between, never, over

# A refit after a withdrawal or a late PAT file stays far above this, and M0's own order far below.
LEAST_AGREEMENT = 0.98
_FREEZE_AGAIN = (
    "Freeze that year again under a new name, once its outcomes are in and it has been run, and "
    "name that in calibration.frozen. Or take the release out of policy.toml."
)

RULES = (
    Rule(
        name="release_gates_are_met",
        assets=("risk_release", "profile_release"),
        description="What the policy releases met its gates in the year of its frozen calibration.",
        frame="{asset}",
        expectations=(
            never("status", ["not_met"]),
            never("status", ["no_evidence"]).where("must_be_met", "==", True),
        ),
        problem="{model} is released to {year_level}, but its gate {gate} is {status}. {evidence}",
        remedy=(
            "No list is made until that is mended, or [release] in policy.toml is narrowed to "
            "the year levels and labels that meet their gates, or the entry is taken out."
        ),
    ),
    Rule(
        name="released_model_is_the_frozen_one",
        assets=("released_bands",),
        description="The risks come from a frozen model whose fits passed.",
        frame="models",
        expectations=(
            among("fitted_on", ["frozen"]).where("has_model", "==", True),
            among("fit_status", ["pass"]),
        ),
        problem="{year_level}: no child has a risk from a frozen model whose fits passed.",
        remedy=_FREEZE_AGAIN,
    ),
    Rule(
        name="released_model_is_the_judged_one",
        assets=("released_bands",),
        description="The frozen model orders children as the model that met the gates would.",
        frame="models",
        expectations=between("agreement", LEAST_AGREEMENT, None),
        problem=(
            "{year_level}: the frozen year's data have changed, and its evidence is now of another "
            "model. Their orders correlate {agreement:.3f}."
        ),
        remedy=_FREEZE_AGAIN,
    ),
    Rule(
        name="released_model_covers_the_term",
        assets=("released_bands",),
        description="The frozen model gives risks in this term.",
        frame="models",
        expectations=between("n_with_risk", 1, None),
        problem="{year_level}: the frozen year has no model for this term, or for its items.",
        remedy="Its children keep M0's bands in this term.",
        blocking=False,
    ),
    Rule(
        name="released_profiles_have_frozen_cuts",
        assets=("released_profiles",),
        description="Released profiles are cut by the frozen calibration.",
        frame="cuts",
        expectations=over("year", "set_in_year"),
        problem="{year_level}: the frozen calibration has no cuts, so no profile is shown.",
        remedy=_FREEZE_AGAIN,
    ),
    Rule(
        name="released_profiles_are_current",
        assets=("released_profiles",),
        description="Each released year level has current profiles.",
        frame="sources",
        expectations=among("status", ["current"]),
        problem="profiles {partition} is {status}, so the lists have its last good labels, if any.",
        remedy="`rt-platform status` gives the cause. The bands are not affected.",
        blocking=False,
    ),
)
