"""Each version of a table: when it stood, why it replaced the last, and when it was exported."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from rt_platform.base.schema.table import Table
from rt_platform.base.store.receipt import Receipt
from rt_platform.base.store.store import Store
from rt_platform.base.store.trail import Address
from rt_platform.base.store.version import Version
from rt_platform.engine.audit.releases import Released, releases_behind
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import what_changed
from rt_platform.engine.graph.timeline import stored_partitions, tenures


@dataclass(frozen=True)
class Entry:
    partition: str
    version: str
    since: datetime
    until: datetime | None
    why: str
    rows: int | None  # those that are stored now
    stored: str  # whole, redacted, pruned, erased or lost
    exported: list[datetime]
    releases: list[Released]


def history(resolver: Resolver, table: Table, within: str | None) -> Iterator[Entry]:
    store, asset = resolver.store, table.asset
    exports: dict[Address, list[datetime]] = defaultdict(list)
    for event in store.trail("exported"):
        for place in event.versions if table.name in event.tables else ():
            exports[(*place[:2], store.as_built(*place))].append(event.at)
    for partition in (p.key for p in stored_partitions(resolver, asset, within)):
        earlier: dict[str, Receipt | None] = {}
        all_tenures = tenures(store, asset, partition)
        for number, tenure in enumerate(all_tenures):
            place = (asset, partition, tenure.key)
            receipt, left = store.receipt(*place), store.surviving(*place)
            last = earlier[all_tenures[number - 1].key] if number else None
            why = "the first version"
            if number:
                reasons = what_changed(last.basis, receipt.basis) if last and receipt else []
                why = "; ".join(reasons + ["it came back"] * (tenure.key in earlier)) or "unknown"
            # An export belongs to the last time that its version had stood.
            back = min(
                (t.start for t in all_tenures[number + 1 :] if t.key == tenure.key), default=None
            )
            times = [
                at for at in exports[place] if tenure.start <= at and not (back and back <= at)
            ]
            rows = left.receipt.rows(table.name) if left else None
            stored = _fate(store, place, left)
            releases = releases_behind(resolver, place)
            period = tenure.start, tenure.end
            yield Entry(partition, tenure.key, *period, why, rows, stored, times, releases)
            earlier[tenure.key] = receipt


def _fate(store: Store, place: Address, left: Version | None) -> str:
    if left:
        return "whole" if left.address == place else "redacted"
    receipt = store.receipt(*place)
    return "lost" if receipt is None else "pruned" if receipt.pruned_at else "erased"
