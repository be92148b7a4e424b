"""The one unpartitioned asset: what the inbox holds, and whether all is well with the workspace."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting import notices
from rt_platform.assets.hosting.runs import DELIVERIES, JOB_TAG
from rt_platform.assets.wiring.events import evaluation
from rt_platform.assets.wiring.groups import INBOX
from rt_platform.assets.wiring.metadata import check_result, code_reference
from rt_platform.assets.wiring.partitions import register_partitions
from rt_platform.assets.wiring.resources import WorkspaceParam
from rt_platform.assets.wiring.shown import Shown
from rt_platform.base.store.hashing import digest
from rt_platform.base.store.receipt import Check
from rt_platform.engine.graph.overview import unread_files
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status
from rt_platform.engine.graph.upkeep import after_run, before_run
from rt_platform.errors import PlatformError

NOTHING_BLOCKED = "nothing_blocked"
_CHECKS = {
    "no_term_overdue": "Every term whose due date has passed has files in the inbox.",
    "every_file_is_read": "Some asset reads each file in the inbox and in expectations/.",
    "every_withdrawal_matches": "Every row of a withdrawal list has matched a child.",
    NOTHING_BLOCKED: "No partition of any asset is blocked, be it the latest or an earlier one.",
}
# It never moves from Dagster's default, or each delivery would mark every term as unsynced.
_DATA_VERSION = "INITIAL"
_STOCK = "stock"


def _check(name: str, messages: list[str]) -> Check:
    return Check(name=name, passed=not messages, n_failed=len(messages), messages=tuple(messages))


def _stock(resolver: Resolver, states: list[State]) -> tuple[dict[str, Any], list[Check]]:
    periods = resolver.periods
    causes = dict.fromkeys(state.cause for state in states if state.status is Status.BLOCKED)
    messages = [
        periods.overdue(),
        unread_files(resolver),
        resolver.withdrawals.unmatched(),
        list(causes),
    ]
    held = {"terms": periods.terms, "closed": list(periods.closed)}
    return held, [_check(*pair) for pair in zip(_CHECKS, messages, strict=True)]


@dg.asset(
    group_name=INBOX,
    description="Erases withdrawn children, registers new terms, and checks the whole workspace.",
    metadata=code_reference(__name__, DELIVERIES),
    check_specs=[
        dg.AssetCheckSpec(name, asset=DELIVERIES, description=text)
        for name, text in _CHECKS.items()
    ],
)
def deliveries(
    context: dg.AssetExecutionContext, workspace: WorkspaceParam
) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
    try:
        before_run(workspace.open(), CATALOGUE)
        resolver = Resolver(workspace.open(), CATALOGUE)
    except PlatformError as error:
        raise dg.Failure(str(error)) from None
    register_partitions(context.instance, resolver.periods)
    notices.notify_overdue(resolver.periods)
    held, checks = _stock(resolver, resolver.states(CATALOGUE.recipes))
    after_run(resolver)
    yield dg.MaterializeResult(metadata=held, data_version=dg.DataVersion(_DATA_VERSION))
    yield from (check_result(DELIVERIES, check) for check in checks)
    Shown(context.instance).set(_STOCK, _digest(held, checks))


deliveries_job = dg.define_asset_job(
    "inbox", [DELIVERIES], description="Take stock of the inbox.", run_tags={JOB_TAG: "inbox"}
)


def _digest(held: dict[str, Any], checks: list[Check]) -> str:
    return digest([held, [check.messages for check in checks]])


def show_stock(instance: dg.DagsterInstance, resolver: Resolver, states: list[State]) -> None:
    """Say what a run of `deliveries` would, if that is news. `states` has all that are blocked."""
    held, checks = _stock(resolver, states)
    if Shown(instance).get(_STOCK) != _digest(held, checks):
        tags = {"dagster/data_version": _DATA_VERSION}
        instance.report_runless_asset_event(
            dg.AssetMaterialization(DELIVERIES, metadata=held, tags=tags)
        )
        for check in checks:
            instance.report_runless_asset_event(evaluation(instance, DELIVERIES, None, check))
        Shown(instance).set(_STOCK, _digest(held, checks))


def show_stoppage(instance: dg.DagsterInstance, error: PlatformError) -> None:
    """A fault such as a broken policy blocks everything."""
    if Shown(instance).get(_STOCK) != str(error):
        check = _check(NOTHING_BLOCKED, [str(error)])
        instance.report_runless_asset_event(evaluation(instance, DELIVERIES, None, check))
        Shown(instance).set(_STOCK, str(error))
