"""Which version of a result stood at which time."""

import logging
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.base.store import older
from rt_platform.base.store.store import Store
from rt_platform.base.store.version import Version
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import Status
from rt_platform.errors import NotCurrentError, PlatformError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tenure:
    """From a version's publication until the next one's, or until there was no result."""

    key: str
    start: datetime
    end: datetime | None


def moment(when: str | date, zone: ZoneInfo) -> datetime:
    """A day stands for its end, and a time without an offset is the schools' own."""
    text = when if isinstance(when, str) else when.isoformat()
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(text), time.max, zone)
    try:
        at = datetime.fromisoformat(text)
    except ValueError:
        raise PlatformError(
            "Write a time year first, as 2025-10-01, 2025-10-01T09:30 or 2025-10-01T09:30+10:00."
        ) from None
    return at if at.tzinfo else at.replace(tzinfo=zone)


def tenures(store: Store, asset: str, partition: str) -> list[Tenure]:
    published = store.publications(asset, partition)
    ends = [*(entry.at for entry in published[1:]), None]
    return [Tenure(e.key, e.at, end) for e, end in zip(published, ends, strict=False) if e.key]


def stored_partitions(resolver: Resolver, asset: str, within: str | None) -> list[Partition]:
    """Those that the asset has ever had, even if their files have left the inbox."""
    scope, periods = resolver.catalogue.recipes[asset].scope, resolver.periods
    keys = [key for _, key in resolver.store.partitions(asset)]
    found = [periods.find(scope, key) or Partition(scope, key, key[:4]) for key in keys]
    return [partition for partition in found if periods.overlaps(partition, within)]


def versions_at(
    resolver: Resolver, asset: str, within: str | None, at: datetime
) -> list[tuple[Partition, Version]]:
    """Each partition's last published version at a time, as withdrawals have left it."""
    store, found = resolver.store, []
    for partition in stored_partitions(resolver, asset, within):
        for tenure in tenures(store, asset, partition.key):
            if tenure.start <= at and (tenure.end is None or at < tenure.end):
                version = store.surviving(asset, partition.key, tenure.key)
                if version is None:
                    raise NotCurrentError(
                        f"{asset} {partition.key} then had version {tenure.key}, which is no "
                        f"longer stored. `rt-platform history {asset}` shows what is."
                    )
                found.append((partition, version))
    if older.pruned_without_record(store.trail("pruned"), at):
        log.warning(
            "Warning: release 0.1 has pruned this store since then, and kept no record of "
            "what it removed. A version that stood at that time may be missing."
        )
    return found


def log_results(resolver: Resolver) -> None:
    """Note each result that has lapsed, or come back, with no build to mark it."""
    store, recipes = resolver.store, resolver.catalogue.recipes
    partitions = {
        (p.scope, p.key): p for scope in Scope for p in resolver.periods.partitions(scope)
    }
    for asset, key in store.partitions():
        if asset not in recipes:
            continue
        partition = partitions.get((recipes[asset].scope, key))
        state = resolver.state(asset, partition) if partition else None
        lapsed = any(entry.key is None for entry in store.pointer(asset, key).log[-1:])
        if not lapsed and (state is None or state.status is Status.SKIPPED):
            store.note_no_result(asset, key)
        elif lapsed and state and state.version and state.status is Status.CURRENT:
            store.point_at(state.version)
