"""What the policy's tables must agree on."""

import re
from collections.abc import Mapping

from rt_platform.base.policy.deliveries import INPUT_COLUMNS
from rt_platform.base.policy.layouts import captured_by
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.names import plain
from rt_platform.base.policy.outcomes import MISSING_TYPE, Outcomes
from rt_platform.base.policy.screener import Probe, YearLevel


def check_consistency(policy: Policy) -> None:
    """Raise ValueError, naming the key, where one table contradicts another."""
    _layouts_name_our_columns(policy)
    _labels_are_on_the_scale(policy)
    _spellings_have_one_meaning("year_levels", policy.year_levels)
    _spellings_have_one_meaning("probes", policy.probes)
    _legacy_forms_exist(policy)
    _frozen_keys_are_cohorts(policy)
    _every_layout_can_apply(policy)
    _pat_types_are_used(policy)
    for cuts in policy.bands.fixed_cuts:
        _require(policy, "bands.fixed_cuts", cuts.year_level, cuts.probes)
    for name, release in policy.release:
        for year_level in (release and release.year_levels) or ():
            _require(policy, f"release.{name}.year_levels", year_level, [])
    for year_level, terms in policy.monitoring.planned_probes.items():
        for probes in terms.values():
            _require(policy, "monitoring.planned_probes", year_level, probes)


def _layouts_name_our_columns(policy: Policy) -> None:
    for kind, columns in INPUT_COLUMNS.items():
        known = [*columns, *(policy.responses.subgroups if kind in ("responses", "roster") else [])]
        table = getattr(policy, kind)
        entries = enumerate(getattr(table, "layouts", []))
        for key, layout in {kind: table, **{f"{kind}.layouts.{n}": e for n, e in entries}}.items():
            for part in ("columns", "constants", "blanks"):
                named = getattr(layout, part)
                for name in named.keys() - known if isinstance(named, dict) else ():
                    raise ValueError(
                        f"{key}.{part}.{name} is not one of our columns ({', '.join(known)}); "
                        "our name goes on the left of the equals sign"
                    )
            _groups_name_our_columns(key, layout, [name for name in known if name != "student_id"])


def _groups_name_our_columns(key: str, layout: object, known: list[str]) -> None:
    patterns = {part: getattr(layout, part, None) for part in ("files", "title", "sheets")}
    patterns |= {f"wide.{name}": each for name, each in getattr(layout, "wide", {}).items()}
    for part, pattern in patterns.items():
        for name in set(captured_by(pattern)).difference(known):
            raise ValueError(
                f"{key}.{part} has a group named {name}, which is not a column that a pattern "
                f"can give ({', '.join(known)})"
            )


def _every_layout_can_apply(policy: Policy) -> None:
    for kind in INPUT_COLUMNS:
        entries = getattr(getattr(policy, kind), "layouts", [])
        for number, entry in enumerate(entries[:-1], start=1):
            takes_all = not entry.title and not getattr(entry, "wide", None)
            if takes_all and entry.files in (None, *(later.files for later in entries[number:])):
                raise ValueError(
                    f"layout {number} of [[{kind}.layouts]] takes every file that a later one is "
                    "for; put it last, or give it `files` of its own"
                )


def _pat_types_are_used(policy: Policy) -> None:
    # A default may name a type or year level that a user's own tables lack.
    outcomes, default = policy.outcomes, Outcomes()
    frames = outcomes.anchor_truth.trusted_frames
    frames = {} if frames == default.anchor_truth.trusted_frames else frames
    for year_level in (level for levels in frames.values() for level in levels):
        _require(policy, "outcomes.anchor_truth.trusted_frames", year_level, [])
    included = {name for name, each in outcomes.pat_types.items() if each.included}
    included |= {MISSING_TYPE} if outcomes.include_missing_type else set()
    named = {
        "reference_type": {outcomes.reference_type} - {default.reference_type},
        "anchor_truth.trusted_frames": {name for name, levels in frames.items() if levels},
    }
    for key, names in named.items():
        for name in names - included:
            raise ValueError(f'outcomes.{key} names "{name}", which the type gate does not include')


def _labels_are_on_the_scale(policy: Policy) -> None:
    highest = policy.outcomes.rating_categories
    for label, rating in policy.ratings.labels.items():
        if not 1 <= rating <= highest:
            raise ValueError(
                f"ratings.labels.{label} must be from 1 to outcomes.rating_categories ({highest})"
            )


def _spellings_have_one_meaning(table: str, entries: Mapping[str, Probe | YearLevel]) -> None:
    meanings: dict[str, str] = {}
    for name, entry in entries.items():
        for spelling in (name, *entry.aliases):
            other = meanings.setdefault(plain(spelling), name)
            if other != name:
                raise ValueError(
                    f'{table}.{name} and {table}.{other} both answer to "{spelling}"; '
                    "case, spaces and underscores do not tell names or aliases apart"
                )


def _legacy_forms_exist(policy: Policy) -> None:
    # The default list names a default probe, which a user's own [probes] need not have.
    default = type(policy.responses)().legacy_forms
    for form in policy.responses.legacy_forms:
        if form not in default:
            _require(policy, "responses.legacy_forms", form.year_level, [form.probe])


def _frozen_keys_are_cohorts(policy: Policy) -> None:
    for cohort in policy.calibration.frozen:
        if not (re.fullmatch(r"\d{4}", cohort) or cohort in policy.cohorts):
            raise ValueError(
                f'calibration.frozen names "{cohort}", which is neither a year nor in [cohorts]; '
                "a calibration is frozen for all of a cohort's year levels together"
            )


def _require(policy: Policy, key: str, year_level: str, probes: list[str]) -> None:
    for table, names in (("year_levels", [year_level]), ("probes", probes)):
        for name in names:
            if name not in getattr(policy, table):
                raise ValueError(f'{key} names "{name}", which [{table}] lacks')
