"""The one unpartitioned asset: what the inbox holds, against what the school calendar expects."""

from collections.abc import Iterator

import dagster as dg

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.wiring.metadata import check_result
from rt_platform.assets.wiring.partitions import register_partitions
from rt_platform.assets.wiring.resources import WorkspaceResource
from rt_platform.base.store.receipt import Check
from rt_platform.engine.graph.erasure import erase_withdrawn
from rt_platform.engine.graph.periods import Periods
from rt_platform.errors import PlatformError

NAME = "deliveries"
_CHECKS = {
    "no_term_overdue": "Every term whose due date has passed has files in the inbox.",
    "every_file_is_read": "No file lies in a folder of the inbox that no asset reads.",
}


def faults(periods: Periods) -> dict[str, list[str]]:
    """Each check's messages."""
    messages = [periods.overdue(), periods.workspace.inbox.misplaced()]
    return dict(zip(_CHECKS, messages, strict=True))


@dg.asset(
    name=NAME,
    group_name="inbox",
    description="Erases withdrawn children, registers new terms, and checks that none is overdue.",
    check_specs=[dg.AssetCheckSpec(n, asset=NAME, description=text) for n, text in _CHECKS.items()],
)
def deliveries(
    context: dg.AssetExecutionContext, workspace: WorkspaceResource
) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
    try:
        erase_withdrawn(workspace.open(), CATALOGUE)
        periods = Periods(workspace.open())
    except PlatformError as error:
        raise dg.Failure(str(error)) from None
    register_partitions(context.instance, periods)
    yield dg.MaterializeResult(metadata={"terms": periods.terms, "closed": list(periods.closed)})
    for name, messages in faults(periods).items():
        check = Check(name=name, passed=not messages, n_failed=len(messages), messages=messages)
        yield check_result(NAME, check)


deliveries_job = dg.define_asset_job("inbox", [NAME], description="Take stock of the inbox.")
