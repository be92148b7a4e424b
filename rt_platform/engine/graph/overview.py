"""Where every asset stands, as `status` shows it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rt_platform.base.inputs.inbox import is_stray, shown
from rt_platform.engine.graph.idle_layouts import idle_layouts
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status


@dataclass(frozen=True)
class Standing:
    asset: str
    partition: str | None
    status: Status
    reason: str
    version: str | None = None
    closed: bool = False
    warnings: Sequence[str] = ()


def overview(resolver: Resolver, within: str | None) -> list[Standing]:
    rows = []
    for asset in resolver.catalogue.recipes:
        rows += [_standing(resolver, state) for state in resolver.states([asset], within)]
        if within is None and not resolver.states([asset]):
            rows.append(Standing(asset, None, Status.SKIPPED, "the inbox has nothing for it."))
    return rows


def _standing(resolver: Resolver, state: State) -> Standing:
    status, reason = state.status, state.reason
    if status is Status.MISSING and resolver.catalogue.recipes[state.asset].on_request:
        status, reason = Status.SKIPPED, f"it is built on request: run --select {state.asset}."
    current = state.version if status is Status.CURRENT else None
    return Standing(
        state.asset,
        state.partition.key,
        status,
        reason,
        version=current.key if current else None,
        closed=resolver.periods.closure(state.partition) is not None,
        warnings=current.receipt.warnings if current else (),
    )


def unread_files(resolver: Resolver) -> list[str]:
    """A message for each file in the inbox, or among the user's suites, that nothing reads."""
    workspace, tables = resolver.workspace, resolver.catalogue.tables
    return workspace.inbox.misplaced() + [
        f"{path.parent.name}/{shown(Path(path.name))} is not read. Name it TABLE.json, after a "
        "table that `rt-platform tables` lists, or move it away."
        for path in sorted(workspace.suites.glob("*"))
        if not is_stray(path.name) and not (path.suffix == ".json" and path.stem in tables)
    ]


def reminders(resolver: Resolver) -> list[str]:
    """Overdue terms, and the policy's entries and list rows that have met nothing."""
    periods = resolver.periods
    return [
        *periods.overdue().values(),
        *periods.unused_calibrations(),
        *idle_layouts(resolver),
        *resolver.withdrawals.unmatched(),
    ]
