"""The one way by which a shadow result reaches a school: a release, through its gates.

A year's gates are judged whether or not anything is released. The rest is skipped, and awaited by
no list, in a term to which the policy releases nothing.
"""

from dataclasses import replace
from typing import cast

import pandas as pd

from rt_platform.achievement.bands import ACCURACY_COLUMNS
from rt_platform.achievement.tables import ACCURATE_BUT_FEW_REACHED, AT_RISK
from rt_platform.analysis.evidence.children import memberships
from rt_platform.analysis.release import gates, record, review, sent, tables
from rt_platform.analysis.screener.list_tables import FROM_M0, FROM_RISK
from rt_platform.assets import evidence
from rt_platform.assets.profiles import read_of_speed_model
from rt_platform.assets.screener import issued
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.release import ProfileRelease, Release
from rt_platform.base.schema.columns import PERSON
from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.engine.graph.recipe import Inputs, Need, Read, recipe
from rt_platform.errors import InputError


def _risk_is_released(policy: Policy, term: Partition) -> bool:
    return (entry := policy.release.screener_risk) is not None and entry.from_term <= term.key


def _profiles_are_released(policy: Policy, term: Partition) -> bool:
    return (entry := policy.release.profiles) is not None and entry.from_term <= term.key


# For school_lists. The profiles' gates rest on times, so they can stop a list and feed it nothing.
LIST_READS = (
    Read("released_bands", ("student_id", "band"), Need.OPTIONAL, when=_risk_is_released),
    Read("risk_release", need=Need.GATE, when=_risk_is_released),
    Read("profile_release", need=Need.GATE, when=_profiles_are_released),
)
WORKBOOK_READ = Read("released_profiles", ("profile",), Need.TOLERANT, when=_profiles_are_released)


def as_sent(bands: pd.DataFrame, released: pd.DataFrame) -> pd.DataFrame:
    """A term's live bands with any released ones in their place, and each one's `band_source`."""
    band = bands["student_id"].map(released.set_index("student_id")["band"]).astype("str")
    cleared = band.notna() & ~band.isin(AT_RISK) & (bands["caution"] == ACCURATE_BUT_FEW_REACHED)
    source = band.notna().map({True: FROM_RISK, False: FROM_M0})
    return bands.assign(
        band=band.fillna(bands["band"]),
        band_source=source.where(bands["band"].notna()),
        caution=bands["caution"].mask(cleared),
    )


_LIMITS = ("bands.ceiling_accuracy", "bands.floor_accuracy", "bands.floor_items")
_RULES = tuple(f"evidence.{key}" for key in ("interval", "min_students", "max_adverse_ratio"))
_RISK = Read(
    "screener_risk",
    (*PERSON, "p_below_p25", "earlier_log_odds", "fitted_on", "fit_status"),
    Need.TOLERANT,
)
_JUDGED = (
    *issued.BANDS,
    issued.read_a2(Need.TOLERANT),
    *issued.read_outcomes(Need.TOLERANT),
    issued.read_schools(Need.TOLERANT),
    _RISK,
)


def _children_with_a_risk(inputs: Inputs) -> pd.DataFrame:
    risks = inputs.table("screener_risk")[list(_RISK.columns)]
    children = issued.with_outcomes(issued.banded_children(inputs), inputs)
    return children.merge(risks.rename(columns={"p_below_p25": "p_risk"}), on=PERSON)


@recipe(
    Scope.COHORT,
    tables.RISK_GATES,
    # The last two are read whole, since the policy names their subgroups.
    reads=(*_JUDGED, Read("responses.students"), Read("roster", need=Need.TOLERANT)),
    policy=(*_RULES, *_LIMITS, "responses.subgroups"),
)
def risk_gates(inputs: Inputs) -> Result:
    """Whether this year's evidence would let the risk model order a later year's lists. It reads
    no response time.
    """
    subgroups = inputs.policy.responses.subgroups
    groups = memberships(inputs.table("responses.students"), [inputs.table("roster")], subgroups)
    found = gates.risk_gates(_children_with_a_risk(inputs), groups, inputs.policy)
    return Result({"risk_gates": found})


@recipe(
    Scope.COHORT,
    tables.PROFILE_GATES,
    reads=(
        *evidence.CHILDREN,
        *(
            read
            for name, columns in evidence.FIT.items()
            for read in read_of_speed_model(name, columns, Need.TOLERANT)
        ),
    ),
    policy=(*evidence.POLICY, "profiles"),
    interprets_time=True,
    code_version=2,
)
def profile_gates(inputs: Inputs) -> Result:
    """Whether this year's evidence would let each profile appear on a later year's lists."""
    policy = inputs.policy
    fit = evidence.read_fit(inputs, policy.profiles.speeds_from)
    found = gates.profile_gates(fit, evidence.read_children(inputs), policy)
    return Result({"profile_gates": found.assign(rules=gates.profile_rules(policy))})


def _require_unblocked(inputs: Inputs, levels: set[str]) -> None:
    """A fault in a year level that is not released, or in a named cohort, is no matter."""
    for held in inputs.lineage:
        cohort, _, level = held.partition.partition(".")
        if held.is_blocked and level in levels and (held.earlier or cohort.isdigit()):
            raise InputError(f"The release stands on what is blocked. {held.cause}")


def _evidence_by_level(inputs: Inputs, release: Release, table: str) -> dict[str, pd.DataFrame]:
    """The frozen year's gates, for each released year level that has a band in the term."""
    levels = set(inputs.table("live_bands").dropna(subset="band")["year_level"])
    if not (levels := levels.intersection(release.year_levels or levels)):
        raise Skip("no child of a released year level has a band.")
    _require_unblocked(inputs, levels)
    found = inputs.table(table, earlier=True)
    return {level: found[found["year_level"] == level] for level in sorted(levels)}


@recipe(
    Scope.TERM,
    tables.RISK_RELEASE,
    reads=(
        Read("live_bands", ("year_level", "band"), when=_risk_is_released),
        Read(
            "risk_gates", (), Need.TOLERANT, earlier=True, calibrated=True, when=_risk_is_released
        ),
    ),
    policy=("release.screener_risk", "calibration.frozen"),
)
def risk_release(inputs: Inputs) -> Result:
    """Who released the risk model to this term's lists, and the evidence that it stands on. While
    a gate is not met, this and the lists are blocked.
    """
    policy, year = inputs.policy, inputs.partition.year
    release = cast(Release, policy.release.screener_risk)
    rows = pd.concat(
        record.risk_record(found, policy, year).assign(year_level=level)
        for level, found in _evidence_by_level(inputs, release, "risk_gates").items()
    )
    return record.approved("risk_release", rows, release, policy.calibration.frozen.get(year))


@recipe(
    Scope.TERM,
    tables.PROFILE_RELEASE,
    reads=(
        Read("live_bands", ("year_level", "band"), when=_profiles_are_released),
        Read(
            "profile_gates",
            (),
            Need.TOLERANT,
            earlier=True,
            calibrated=True,
            when=_profiles_are_released,
        ),
    ),
    policy=(
        "release.profiles",
        "calibration.frozen",
        "profiles",
        "evidence.sign_off",
        "responses.rounding",
        "responses.rounding_confirmed",
    ),
)
def profile_release(inputs: Inputs) -> Result:
    """Who released which profiles to this term's lists, and the evidence that they stand on. While
    a gate is not met, this and the lists are blocked.
    """
    policy, year = inputs.policy, inputs.partition.year
    release = cast(ProfileRelease, policy.release.profiles)
    rows = pd.concat(
        record.label_record(label, found, policy, year).assign(year_level=level)
        for level, found in _evidence_by_level(inputs, release, "profile_gates").items()
        for label in dict.fromkeys(release.labels)
    )
    return record.approved("profile_release", rows, release, policy.calibration.frozen.get(year))


def _of_the_year(inputs: Inputs, table: str, levels: pd.Series) -> pd.DataFrame:
    """These year levels' rows. A named cohort would hold some of their children a second time."""
    rows = inputs.table(table)
    return rows[(rows["cohort"] == inputs.partition.year) & rows["year_level"].isin(levels)]


@recipe(
    Scope.TERM,
    tables.RELEASED_BANDS,
    reads=tuple(
        replace(read, when=_risk_is_released)
        for read in (
            Read("risk_release"),
            Read("live_bands", ("student_id", "year_level", "band", *ACCURACY_COLUMNS)),
            Read("screener_risk", need=Need.TOLERANT),
            Read("screener_risk.models", need=Need.TOLERANT, earlier=True, calibrated=True),
        )
    ),
    policy=_LIMITS,
)
def released_bands(inputs: Inputs) -> Result:
    """The live bands, dealt out again in the order of a released risk model. It reads no response
    time.
    """
    term, levels = inputs.partition.key, inputs.table("risk_release")["year_level"]
    _require_unblocked(inputs, set(levels))
    risks = _of_the_year(inputs, "screener_risk", levels)
    bands = inputs.table("live_bands").dropna(subset="band")
    children = bands.merge(risks[risks["term"] == term], on=[*PERSON, "year_level"])
    band = sent.reordered(children.assign(p_risk=children["p_below_p25"]), inputs.policy.bands)
    judged = inputs.table("screener_risk.models", earlier=True)
    return Result(
        {"released_bands": children.assign(band=band, band_m0=children["band"])},
        evidence={"models": record.models_in_use(risks, judged, levels.unique(), term)},
        notes={"bands that differ from M0's": int((band != children["band"]).sum())},
    )


@recipe(
    Scope.TERM,
    tables.RELEASED_PROFILES,
    reads=tuple(
        replace(read, when=_profiles_are_released)
        for read in (
            Read("profile_release"),
            Read("live_bands", ("student_id", "band")),
            Read("profiles", (*PERSON, "family", "profile"), Need.LAST_GOOD),
            Read("audit_cohorts.cuts", ("term", "set_in"), Need.LAST_GOOD),
        )
    ),
    interprets_time=True,
    fills="school_lists",
)
def released_profiles(inputs: Inputs) -> Result:
    """The released profiles of each banded child, with their meaning, action and misuse warning.
    An export of school_lists has them too. They change no band.
    """
    term, released = inputs.partition.key, inputs.table("profile_release")
    profiles = _of_the_year(inputs, "profiles", released["year_level"])
    cuts = _of_the_year(inputs, "audit_cohorts.cuts", released["year_level"])
    banded = inputs.table("live_bands").dropna(subset="band")["student_id"]
    shown = profiles[
        (profiles["term"] == term)
        & profiles["student_id"].isin(banded)
        & profiles["profile"].isin(released["model"])
    ]
    cuts = cuts.assign(
        set_in_year=cuts["set_in"].str[:4].astype(float), year=int(inputs.partition.year)
    )
    sources = [
        (held.partition, held.absent or "current")
        for held in inputs.lineage
        if held.table == "profiles"
        and held.partition in set(f"{inputs.partition.year}." + released["year_level"])
    ]
    return Result(
        {"released_profiles": sent.released_labels(shown)},
        evidence={"cuts": cuts, "sources": pd.DataFrame(sources, columns=["partition", "status"])},
        notes={"children with a profile": shown["student_id"].nunique()},
    )


@recipe(
    Scope.COHORT,
    tables.RELEASE_REVIEW,
    reads=(
        *_JUDGED,
        *(
            Read(table, need=Need.TOLERANT)
            for table in (*tables.RECORDS, "released_bands", "risk_gates", "profile_gates")
        ),
    ),
    policy=_RULES,
    interprets_time=True,
)
def release_review(inputs: Inputs) -> Result:
    """Whether each thing that this year's lists had by a release still earns its place."""
    records = pd.concat(map(inputs.table, tables.RECORDS))
    found = [review.review_labels(inputs.table("profile_gates"))]
    if len(lists := inputs.table("released_bands")):
        as_listed = lists[PERSON].assign(sent_band=lists["band"], p_risk=lists["p_below_p25"])
        children = _children_with_a_risk(inputs).drop(columns="p_risk").merge(as_listed)
        judged = review.review_lists(
            children, inputs.table("risk_gates"), inputs.policy.evidence.min_students
        )
        found.append(pd.DataFrame([judged]).assign(model=tables.RISK))
    decisions = records.drop_duplicates("model", keep="last")[
        ["model", "approved_by", "approved_on"]
    ]
    reviewed = decisions.merge(pd.concat(found))
    return Result({"release_review": reviewed.reindex(columns=tables.RELEASE_REVIEW.column_names)})
