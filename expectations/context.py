"""Checks on response states and number-line styles."""

from rt_platform.expectations.rule import A_DEFECT, Rule, between, never, over

RULES = (
    Rule(
        name="stopped_only_with_time_left",
        assets=("response_states",),
        description="Nobody who can have used all their time is said to have stopped early.",
        frame="response_states",
        expectations=over("time_limit_sec", "most_sec").where("state", "==", "stopped_early"),
        problem="{year_level}, {probe}: a child who may have run out of time is stopped_early.",
        remedy=A_DEFECT,
    ),
    Rule(
        name="time_limit_borne_out",
        assets=("response_states",),
        description="Most children who leave a probe unfinished come near its time limit.",
        frame="reasons",
        expectations=never("reason", ["limit_not_borne_out"]),
        problem="{year_level}, {probe}: most children end well short of the time limit, so "
        "nobody is said to have stopped early.",
        remedy="Check the probe's time_limit_sec and items in policy.toml, and the unit of times.",
        blocking=False,
    ),
    Rule(
        name="no_accurate_estimator_is_clicking",
        assets=("number_line_style",),
        description="Nobody whose marks were close to their targets is rapid_clicking.",
        frame="number_line_style",
        expectations=lambda policy: [
            between("mean_error", policy.context.clicking_min_error, None).where(
                "style", "==", "rapid_clicking"
            )
        ],
        problem="{year_level}: an accurate estimator is rapid_clicking.",
        remedy=A_DEFECT,
    ),
)
