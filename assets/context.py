"""The assets that set the speed models in context. All are shadow only."""

import pandas as pd

from rt_platform.achievement.credit import ASSESSED_POLICY, CONTINUOUS_POLICY, scorable
from rt_platform.analysis.context import number_line, readiness, states, tables
from rt_platform.assets.achievement.rows import read_responses
from rt_platform.base.schema.columns import PERSON, SHADOW_ONLY
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.engine.graph.recipe import Inputs, Need, Read, recipe

# The ledger is read for its gate: times that the RT contract refuses are not interpreted here.
_TIMES = (
    read_responses("item_id", "position", "rt_sec"),
    Read("clean_rt_rows.summary", ("reason",)),
)


def _keys(*names: str) -> tuple[str, ...]:
    return tuple(f"context.{name}" for name in names)


def _scorable_rows(inputs: Inputs, probes: list[str]) -> pd.DataFrame:
    rows = inputs.table("responses")
    rows = rows[rows["probe"].isin(probes) & rows["skipped_as"].isna() & ~rows["is_practice"]]
    return rows[scorable(rows)]


@recipe(
    Scope.TERM,
    tables.RESPONSE_STATES,
    tables.STATE_COUNTS,
    reads=(
        *_TIMES,
        Read("responses.students", ("student_id", "year_level")),
        Read(
            "item_reach",
            (*states.SITTING, "family", "items", "n_reached", "n_omitted", "n_not_reached"),
        ),
    ),
    policy=(
        *_keys("stopped_share", "max_stopped_share"),
        *(*ASSESSED_POLICY, "probes.*.time_limit_sec", "probes.*.cap_sec"),
        *("responses.rounding", "responses.blank_rows"),
    ),
    interprets_time=True,
)
def response_states(inputs: Inputs) -> Result:
    """A4: whether each person-administration finished each probe, ran out of time, stopped early
    or did not sit it. Only stopping early is a reason to review a sitting.
    """
    rows, students = inputs.table("responses"), inputs.table("responses.students")
    found = states.response_states(rows, students, inputs.table("item_reach"), inputs.policy)
    stopped = found[found["state"] == tables.STOPPED_EARLY]
    return Result(
        {
            tables.RESPONSE_STATES.name: found.assign(use=SHADOW_ONLY),
            tables.STATE_COUNTS.name: states.state_counts(found),
        },
        evidence={"reasons": found[[*states.PROBE, "reason"]].drop_duplicates()},
        notes={"sittings stopped early": len(stopped)},
    )


@recipe(
    Scope.TERM,
    tables.NUMBER_LINE_STYLE,
    tables.STYLE_COUNTS,
    reads=_TIMES,
    policy=(
        *_keys("min_placements", "quick_time_ratio", "clicking_min_error", "deliberate_max_error"),
        *CONTINUOUS_POLICY,
    ),
    interprets_time=True,
)
def number_line_style(inputs: Inputs) -> Result:
    """Whether each person-administration clicked rapidly on the number line or placed marks
    deliberately, from time and error together.
    """
    probes = inputs.policy.probes.items()
    lines = [name for name, probe in probes if probe.family == "number_line" and probe.continuous]
    placements = _scorable_rows(inputs, lines).query("rt_sec > 0")
    if placements.empty:
        raise Skip("No number-line placement has both a continuous score and a time.")
    children = number_line.number_line_style(placements, inputs.policy.context)
    counts = number_line.style_counts(children)
    return Result(
        {
            tables.NUMBER_LINE_STYLE.name: number_line.with_wording(children).assign(
                use=SHADOW_ONLY
            ),
            tables.STYLE_COUNTS.name: number_line.with_wording(counts),
        },
        notes={"rapid clicking": int((children["style"] == "rapid_clicking").sum())},
    )


@recipe(
    Scope.COHORT,
    tables.READINESS,
    tables.RELATIONS,
    reads=(
        *_TIMES,
        Read(
            "fit_t1c.persons",
            (*PERSON, "trait", "mean", "sd", "n_rows", "fit_status"),
            Need.TOLERANT,
        ),
    ),
    policy=(
        *_keys("max_tied_share", "min_correlation"),
        *("probes.*.timing", "responses.max_lost_rt_share", "evidence.min_students"),
    ),
    interprets_time=True,
)
def timing_readiness(inputs: Inputs) -> Result:
    """For each deferred probe, whether its times are fit to join the speed models; for each speed
    anchor, how much of a timed family's speed is plain speed at the device.
    """
    policy, speeds = inputs.policy, inputs.table("fit_t1c.persons")
    names = [
        name for name, probe in policy.probes.items() if probe.timing in ("deferred", "anchor")
    ]
    rows = _scorable_rows(inputs, names)
    if rows.empty:
        raise Skip("No child answered a deferred probe or a speed anchor.")
    probes, families = readiness.timing_readiness(rows, speeds, policy)
    status = next(iter(speeds["fit_status"]), None)
    return Result(
        {
            tables.READINESS.name: probes.assign(use=SHADOW_ONLY),
            tables.RELATIONS.name: families.assign(fit_status=status),
        },
        notes={"fit_t1c": status or "absent"},
    )
