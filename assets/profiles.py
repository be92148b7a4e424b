"""The assets of audit cohorts and profiles."""

from collections.abc import Iterator
from functools import partial
from typing import get_args

import pandas as pd

from rt_platform.analysis.context.states import ending_by_family
from rt_platform.analysis.profiles import counts, labelling, tables
from rt_platform.analysis.profiles.cuts import carry_cuts, set_cuts
from rt_platform.analysis.profiles.measures import measure
from rt_platform.analysis.profiles.wording import ADVERSE, with_wording
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.profiles import SpeedModel
from rt_platform.base.schema.columns import PERSON, SHADOW_ONLY
from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.base.schema.result import Result
from rt_platform.engine.graph.recipe import Inputs, Need, Read, recipe
from rt_platform.errors import PolicyError


def read_of_speed_model(
    pattern: str, columns: tuple[str, ...], need: Need = Need.REQUIRED
) -> Iterator[Read]:
    """A table of whichever model the profiles take their speeds from. The other is not awaited."""

    def chosen(model: str, policy: Policy, _: Partition) -> bool:
        return policy.profiles.speeds_from == model

    for model in get_args(SpeedModel):
        yield Read(pattern.format(model), columns, need, when=partial(chosen, model))


@recipe(
    Scope.COHORT,
    tables.AUDIT,
    tables.CUTS,
    tables.AUDIT_BY_FAMILY,
    tables.AUDIT_BY_TERM,
    tables.SURFACE,
    reads=(
        Read("rapid_flags", (*tables.KEY, "probe", "score", *tables.PATTERNS)),
        *read_of_speed_model("fit_{}.persons", (*PERSON, "trait", "mean", "fit_status")),
        Read("item_reach", tables.REACH_COLUMNS, Need.OPTIONAL),
    ),
    policy=("profiles",),
    interprets_time=True,
    freezable=True,
    code_version=2,
)
def audit_cohorts(inputs: Inputs) -> Result:
    """The audit cohorts of each person-administration and family, with the cuts behind them,
    their counts and the accuracy-speed surface. For audit, not for classifying.
    """
    rules = inputs.policy.profiles
    speeds = inputs.table(f"fit_{rules.speeds_from}.persons")
    measures = measure(inputs.table("rapid_flags"), speeds, inputs.table("item_reach"), rules)
    if frozen := inputs.frozen:
        pinned = frozen.table(tables.CUTS.name)
        if other := set(pinned["speeds_from"].fillna("t1c")) - {rules.speeds_from}:
            raise PolicyError(
                f"policy.toml, profiles.speeds_from: the frozen cuts are for {other.pop()}. "
                "Change it back, or freeze a calibration that was made with this setting."
            )
        cuts = carry_cuts(measures, pinned, rules)
    else:
        cuts = set_cuts(measures, rules)
    judged = labelling.judge(measures, cuts, rules)
    cohorts = judged.join(labelling.audit_cohorts(judged)).assign(use=SHADOW_ONLY)
    made = {
        tables.AUDIT.name: cohorts,
        tables.CUTS.name: cuts.assign(speeds_from=rules.speeds_from),
        tables.AUDIT_BY_FAMILY.name: counts.cohort_counts(cohorts, ["family"]),
        tables.AUDIT_BY_TERM.name: counts.cohort_counts(cohorts, ["term", "family"]),
        tables.SURFACE.name: counts.surface(cohorts),
    }
    return Result(
        _with_status_of(speeds, made),
        evidence={"adverse": cohorts[cohorts["rapid_risk"] | cohorts["rapid_risk_legacy"]]},
        notes={"terms and families without cuts": int(cuts["set_in"].isna().sum())},
    )


@recipe(
    Scope.COHORT,
    tables.LABELS,
    tables.LABELS_BY_FAMILY,
    tables.LABELS_BY_TERM,
    tables.LABELS_BY_FLAG,
    reads=(
        Read("audit_cohorts"),
        Read("item_p05_thresholds.families", ("family", "tie_sensitive")),
        Read("response_states", (*tables.KEY, "state"), Need.OPTIONAL),
    ),
    policy=("profiles.high_accuracy", "profiles.adverse_probability"),
    code_version=2,
    interprets_time=True,
)
def profiles(inputs: Inputs) -> Result:
    """One response-process profile for each person-administration and family, with its meaning,
    teacher action and misuse warning. Shadow only: it enters no live band.
    """
    cohorts, families = inputs.table("audit_cohorts"), inputs.table("item_p05_thresholds.families")
    tie_sensitive = families.loc[families["tie_sensitive"], "family"].tolist()
    profiles = with_wording(cohorts.join(labelling.profile(cohorts)))
    endings = ending_by_family(inputs.table("response_states"), list(tables.KEY))
    ending = profiles[list(tables.KEY)].merge(endings, how="left")["response_state"]
    constrained = profiles["profile"] == "completion_constrained"
    profiles["response_state"] = ending.fillna("unknown").where(constrained)
    made = {
        tables.LABELS.name: profiles,
        tables.LABELS_BY_FAMILY.name: counts.profile_counts(profiles, ["family"]),
        tables.LABELS_BY_TERM.name: counts.profile_counts(profiles, ["term", "family"]),
        tables.LABELS_BY_FLAG.name: counts.profile_counts_by_flag(cohorts, tie_sensitive),
    }
    return Result(
        _with_status_of(cohorts, made),
        evidence={"adverse": profiles[profiles["profile"].isin(ADVERSE)]},
    )


def _with_status_of(fitted: pd.DataFrame, made: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    status = fitted["fit_status"].iloc[0]
    return {name: table.assign(fit_status=status) for name, table in made.items()}
