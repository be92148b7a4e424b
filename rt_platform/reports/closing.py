"""The two sections that end every page: its lineage, and the policy's assumptions."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from rt_platform.base.policy.assumptions import Assumption
from rt_platform.base.store.receipt import InputVersion
from rt_platform.reports import names
from rt_platform.reports.blocks import Blocks, Table
from rt_platform.reports.cells import BLANK, Cell, listed
from rt_platform.reports.section import Results, Section

KEY_LENGTH = 10
PARTITIONS_ACROSS = 4


def closing_sections(asset: str, assumed: Sequence[Assumption]) -> tuple[Section, ...]:
    return (
        Section("Lineage", partial(_lineage, asset)),
        Section("Assumptions", partial(_assumptions, assumed)),
    )


def _lineage(asset: str, results: Results) -> Blocks:
    yield (
        "This page was computed from the stored versions below. A version is named by a hash of "
        "its inputs, policy and code, so any change to those gives it a new name. The command "
        f"“rt-platform audit {asset}” traces each one back to the delivered files."
    )
    by_asset: dict[str, dict[str, Cell]] = {}
    for entry in results.inputs.lineage:
        by_asset.setdefault(entry.asset, {})[entry.partition] = _version(entry)
    for keys in dict.fromkeys(tuple(versions) for versions in by_asset.values()):
        alike = {name: cells for name, cells in by_asset.items() if tuple(cells) == keys}
        for start in range(0, len(keys), PARTITIONS_ACROSS):
            shown = keys[start : start + PARTITIONS_ACROSS]
            headers = [names.partition(key) for key in shown]
            yield Table(
                f"Versions read for {listed(headers)}, by their first characters.",
                ["Asset"],
                headers,
                [
                    [Cell(name, tone="code"), *(own[key] for key in shown)]
                    for name, own in alike.items()
                ],
            )


def _version(entry: InputVersion) -> Cell:
    if entry.absent:
        return Cell(entry.absent, tone="bad" if entry.absent == "blocked" else "muted")
    return Cell((entry.version or BLANK)[:KEY_LENGTH], tone="code")


def _assumptions(assumed: Sequence[Assumption], results: Results) -> Blocks:
    yield (
        "No published source gives these values. Each is a choice recorded in policy.toml, and "
        "the results on this page would move with it."
    )
    yield Table(
        "The policy's assumptions.",
        ["Policy key"],
        ["Value"],
        [
            [Cell(one.key, tone="code"), _value(one, one.value_in(results.policy)), one.meaning]
            for one in assumed
        ],
        remarks=["Meaning"],
    )


def _value(assumption: Assumption, value: Any) -> Cell:
    if value == assumption.default:
        return Cell(_written(value))
    return Cell(_written(value), f"(default {_written(assumption.default)})", "strong")


def _written(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return "not set" if value is None else str(value).lower()
    return f"{value:,.10g}".replace("-", "−") if isinstance(value, int | float) else str(value)
