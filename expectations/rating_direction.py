"""The check that the rating scale is the right way up."""

from rt_platform.expectations.rule import Rule, between

RULES = (
    Rule(
        name="ratings_rise_with_pat",
        assets=("outcome_evidence",),
        description="Ratings rise with PAT scores, in each year level and in each of its schools.",
        frame="rating_direction",
        expectations=lambda policy: [
            between("upper", policy.outcomes.min_rating_correlation, None)
        ],
        problem="{year_level}, {schools}, column rating: ratings do not rise with PAT scores. "
        "Their rank correlation is {rho:.2f}, over {n} children.",
        remedy="The scale is probably reversed: 1 must be the lowest rating, so A to E is 5 to 1. "
        "Correct the ratings, or map them under [ratings.labels] in policy.toml. If their order is "
        "right, check that each rating is on its own child's row.",
    ),
)
