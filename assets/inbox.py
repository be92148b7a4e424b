"""The one unpartitioned asset: what the inbox holds, and whether all is well with the workspace."""

from collections.abc import Sequence

from rt_platform.base.store.receipt import Check
from rt_platform.engine.graph.idle_layouts import idle_layouts
from rt_platform.engine.graph.overview import unread_files
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status

DELIVERIES = "deliveries"
NOTHING_BLOCKED, NOTHING_STALE = "nothing_blocked", "nothing_stale"
LAYOUTS_MATCH = "layouts_match_files"
CHECKS = {
    "no_term_overdue": "Every term whose due date has passed has files in the inbox.",
    "every_file_is_read": "Some asset reads each file in the inbox and in expectations/.",
    LAYOUTS_MATCH: "No layout in the policy has a `files` pattern that looks mistyped.",
    "every_withdrawal_matches": "Every row of a withdrawal list has matched a child.",
    NOTHING_BLOCKED: "No partition of any asset is blocked, be it the latest or an earlier one.",
    NOTHING_STALE: "No partition of any asset still shows a version that is out of date.",
}


def deliveries(resolver: Resolver, states: Sequence[State]) -> list[Check]:
    """Erases withdrawn children, registers new terms, and checks the whole workspace."""
    stale = [state for state in states if state.status is Status.STALE]
    messages = [
        list(resolver.periods.overdue().values()),
        unread_files(resolver),
        list(idle_layouts(resolver)),
        resolver.withdrawals.unmatched(),
        [state.cause for state in states if state.status is Status.BLOCKED],
        [state.describe() for state in [s for s in stale if not s.waits_for] or stale],
    ]
    return [
        Check.of(name, texts, blocking=name not in (LAYOUTS_MATCH, NOTHING_STALE))
        for name, texts in zip(CHECKS, messages, strict=True)
    ]
