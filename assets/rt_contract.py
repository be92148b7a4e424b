"""The assets of the RT contract."""

from dataclasses import replace

import pandas as pd

from rt_platform.achievement import soundness
from rt_platform.achievement.credit import CREDIT_POLICY
from rt_platform.achievement.sittings import sittings_of
from rt_platform.achievement.tables import SITTINGS
from rt_platform.assets.achievement.rows import read_responses
from rt_platform.assets.enrolments import ENROLMENT_POLICY, enrolment_reads, read_term_roster
from rt_platform.base.inputs.coded import constant
from rt_platform.base.schema.columns import SHADOW_ONLY
from rt_platform.base.schema.frames import decoded
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result
from rt_platform.contract import cross_checks, tables, thresholds, time_bands
from rt_platform.contract.bounds import with_bounds
from rt_platform.contract.clean import apply_contract
from rt_platform.contract.responses import build_responses, classes
from rt_platform.engine.graph.recipe import Inputs, Need, Read, recipe


def _responses_keys(*names: str) -> tuple[str, ...]:
    return tuple(f"responses.{name}" for name in names)


@recipe(
    Scope.TERM,
    tables.RESPONSES,
    tables.STUDENTS,
    tables.FILES,
    tables.PARTS_SET_ASIDE,
    tables.HELD,
    tables.ATTEMPTS,
    SITTINGS,
    reads=(
        *enrolment_reads(),
        Read(SITTINGS.name, need=Need.LAST_GOOD, earlier=True),
        replace(read_responses("school_id", "item_id"), need=Need.LAST_GOOD, earlier=True),
    ),
    policy=(
        *_responses_keys("encoding", "decimal", "columns", "constants", "rt_unit", "accepted"),
        *_responses_keys("sheets", "layouts", "subgroups", "practice_markers", "set_aside"),
        *_responses_keys("keep", "blanks"),
        *("year_levels.*.aliases", "probes.*.aliases", *CREDIT_POLICY, *ENROLMENT_POLICY),
        *("bands.sittings", "bands.cut_short_share", "bands.final_share"),
    ),
    inbox="responses",
    code_version=3,
)
def responses(inputs: Inputs) -> Result:
    """A row for each delivered row of the term, typed and checked, with its file and row. Each
    file, school and class is set beside the rest of its year level, and beside earlier terms.
    """
    policy, term, roster = inputs.policy, inputs.partition.key, read_term_roster(inputs)
    made = build_responses(inputs.files, policy, inputs.withdrawn, roster)
    rows = made.tables[tables.RESPONSES.name]
    sat = sittings_of(rows.assign(class_id=classes(rows, roster)), policy)
    groups = soundness.group_evidence(rows, sat, _earlier_sittings(inputs), policy, term)
    return replace(
        made, tables={**made.tables, SITTINGS.name: sat}, evidence={**made.evidence, **groups}
    )


def _earlier_sittings(inputs: Inputs) -> pd.DataFrame:
    """Where a term of this year was closed without its sittings, its rows give them."""
    stored = inputs.table(SITTINGS.name, earlier=True)
    terms = {
        entry.partition
        for entry in inputs.lineage
        if entry.earlier and entry.version and entry.partition.startswith(inputs.partition.year)
    }
    if not (lacking := sorted(terms.difference(stored["term"].unique()))):
        return stored
    rows = inputs.table("responses", earlier=True)
    made = (sittings_of(rows[rows["term"] == t], inputs.policy).assign(term=t) for t in lacking)
    return pd.concat([decoded(each[list(stored)]) for each in (stored, *made)], ignore_index=True)


@recipe(
    Scope.TERM,
    tables.CLEAN_RT_ROWS,
    tables.EXCLUDED,
    tables.LEDGER_SUMMARY,
    reads=(Read("responses", tables.RESPONSES.column_names),),
    policy=(
        *_responses_keys("rounding", "legacy_forms", "columns", "layouts"),
        *_responses_keys("min_median_rt_sec", "max_median_rt_sec", "max_lost_rt_share"),
        "probes.*.timing",
    ),
    interprets_time=True,
)
def clean_rt_rows(inputs: Inputs) -> Result:
    """A row for each response inside the RT contract, with a ledger of all the others."""
    delivered, term = inputs.table("responses"), inputs.partition.key
    made = apply_contract(delivered, term, inputs.policy)
    clean, excluded = made.tables[tables.CLEAN_RT_ROWS.name], made.tables[tables.EXCLUDED.name]
    beside_inputs = {
        "ledger": cross_checks.ledger(delivered, clean, excluded, term, inputs.policy),
        "totals": cross_checks.totals(len(delivered), len(clean) + len(excluded)),
    }
    return replace(made, evidence={**made.evidence, **beside_inputs})


@recipe(
    Scope.TERM,
    tables.ROUNDING_BOUNDS,
    reads=(Read("clean_rt_rows", tables.CLEAN_RT_ROWS.column_names),),
    policy=("responses.rounding", "probes.*.cap_sec"),
    interprets_time=True,
)
def rounding_bounds(inputs: Inputs) -> Result:
    """A row for each clean row, with the interval that its rounded or capped time stands for."""
    caps = {name: probe.cap_sec for name, probe in inputs.policy.probes.items()}
    rows, rounding = inputs.table("clean_rt_rows"), inputs.policy.responses.rounding
    bounds = with_bounds(rows, rounding, caps)
    censored = int((bounds["rt_upper"] == float("inf")).sum())
    return Result(
        {"rounding_bounds": bounds},
        evidence={
            "widths": cross_checks.widths(bounds, caps),
            "totals": cross_checks.totals(len(rows), len(bounds)),
        },
        notes={"rounding": rounding, "censored": censored},
    )


@recipe(
    Scope.COHORT,
    tables.THRESHOLDS,
    tables.FAMILY_THRESHOLDS,
    tables.RATES_BY_TERM,
    tables.TIME_DISTRIBUTION,
    reads=(Read("clean_rt_rows", ("probe", "family", "item_id", "rt_sec")),),
    code_version=2,
    interprets_time=True,
    freezable=True,
)
def item_p05_thresholds(inputs: Inputs) -> Result:
    """A row for each item, with the time up to which J2b calls a response rapid."""
    rows, frozen = inputs.table("clean_rt_rows"), inputs.frozen
    families = thresholds.family_thresholds(
        rows, frozen.table(tables.FAMILY_THRESHOLDS.name) if frozen else None
    )
    kept = frozen.table(tables.THRESHOLDS.name) if frozen else None
    items = thresholds.item_thresholds(rows, families, kept)
    flagged = thresholds.with_j2b_flags(rows, items)
    return Result(
        {
            tables.THRESHOLDS.name: items.merge(thresholds.flagged_rates(flagged, thresholds.ITEM)),
            tables.FAMILY_THRESHOLDS.name: families.merge(
                thresholds.flagged_rates(flagged, ["family"])
            ),
            tables.RATES_BY_TERM.name: thresholds.flagged_rates(flagged, ["term", "family"]),
            tables.TIME_DISTRIBUTION.name: time_bands.time_distribution(flagged),
        },
        evidence={
            "recomputed": cross_checks.recomputed(items[:0] if frozen else items, rows),
            "totals": cross_checks.totals(len(rows), items["n"].sum()),
            "new_items": thresholds.new_shares(
                rows[:0] if kept is None else rows, items if kept is None else kept
            ),
        },
        notes={"flagged_rate": round(float(flagged["rapid_j2b"].mean()), 4)},
    )


@recipe(
    Scope.COHORT,
    tables.RAPID_FLAGS,
    reads=(
        Read("clean_rt_rows", ("student_id", "probe", "family", "item_id", "score", "rt_sec")),
        Read("item_p05_thresholds", (*thresholds.ITEM, *thresholds.THRESHOLDS)),
    ),
    policy=("rapid.legacy_cut_sec",),
    interprets_time=True,
)
def rapid_flags(inputs: Inputs) -> Result:
    """A row for each clean row, with the legacy and the J2b rapid flags."""
    rows, items = inputs.table("clean_rt_rows"), inputs.table("item_p05_thresholds")
    flags = thresholds.with_flags(rows, items, inputs.policy.rapid.legacy_cut_sec)
    rates = {f"{flag}_rate": round(float(flags[flag].mean()), 4) for flag in time_bands.FLAGS}
    return Result(
        {"rapid_flags": flags.assign(use=constant(SHADOW_ONLY, len(flags)))},
        evidence={
            "beside_thresholds": cross_checks.beside_thresholds(flags, items),
            "totals": cross_checks.totals(len(rows), len(flags)),
        },
        notes=rates,
    )


@recipe(
    Scope.COHORT,
    tables.ACCURACY_BY_TIME_BAND,
    tables.ACCURACY_BY_FLAG,
    reads=(Read("rapid_flags", ("student_id", "family", "score", "rt_sec", *time_bands.FLAGS)),),
    policy=("rapid.time_bands_sec",),
    interprets_time=True,
)
def accuracy_by_time_band(inputs: Inputs) -> Result:
    """A row for each family and band of time, with its accuracy: is rapid really guessing?"""
    flags, ends = inputs.table("rapid_flags"), inputs.policy.rapid.time_bands_sec
    return Result(
        {
            tables.ACCURACY_BY_TIME_BAND.name: time_bands.accuracy_by_time_band(flags, ends),
            tables.ACCURACY_BY_FLAG.name: time_bands.accuracy_by_flag(flags),
        }
    )
