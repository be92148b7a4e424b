"""What the policy's tables about deliveries must agree on."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from rt_platform.base.policy.deliveries import INPUT_COLUMNS
from rt_platform.base.policy.names import plain
from rt_platform.base.policy.screener import Probe, YearLevel

if TYPE_CHECKING:
    from rt_platform.base.policy.model import Policy


def check_deliveries(policy: "Policy") -> None:
    """Raise ValueError, naming the key, where one table contradicts another."""
    _layouts_name_our_columns(policy)
    _spellings_have_one_meaning("year_levels", policy.year_levels)
    _spellings_have_one_meaning("probes", policy.probes)
    _legacy_forms_exist(policy)
    for year_level, terms in policy.monitoring.planned_probes.items():
        for probes in terms.values():
            _require(policy, "monitoring.planned_probes", year_level, probes)


def _layouts_name_our_columns(policy: "Policy") -> None:
    for kind, columns in INPUT_COLUMNS.items():
        known = [*columns, *(policy.responses.subgroups if kind in ("responses", "roster") else [])]
        for table in ("columns", "constants"):
            for name in getattr(getattr(policy, kind), table):
                if name not in known:
                    raise ValueError(
                        f"{kind}.{table}.{name} is not one of our columns ({', '.join(known)}); "
                        "our name goes on the left of the equals sign"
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


def _legacy_forms_exist(policy: "Policy") -> None:
    # The default list names a default probe, which a user's own [probes] need not have.
    default = type(policy.responses)().legacy_forms
    for form in policy.responses.legacy_forms:
        if form not in default:
            _require(policy, "responses.legacy_forms", form.year_level, [form.probe])


def _require(policy: "Policy", key: str, year_level: str, probes: list[str]) -> None:
    for table, names in (("year_levels", [year_level]), ("probes", probes)):
        for name in names:
            if name not in getattr(policy, table):
                raise ValueError(f'{key} names "{name}", which [{table}] lacks')
