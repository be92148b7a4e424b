"""A self-contained record of one result, for people and for machines."""

import json
from dataclasses import dataclass
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from rt_platform.base.store.records import now
from rt_platform.engine.audit.lineage import ancestry
from rt_platform.engine.audit.openlineage import run_events
from rt_platform.engine.audit.releases import releases_behind
from rt_platform.engine.graph.loader import usable_versions
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.errors import DamagedError, NotCurrentError


@dataclass(frozen=True)
class AuditRecord:
    page: str
    events: str  # OpenLineage, one JSON event a line, oldest first


def audit(resolver: Resolver, asset: str, within: str | None, *, stale_ok: bool) -> AuditRecord:
    recipe = resolver.catalogue.recipes[asset]
    states = resolver.overlapping([asset], within)
    versions = usable_versions(resolver, states, stale_ok=stale_ok)
    if not versions:
        raise NotCurrentError(f"{asset} has no result to audit.")
    found = ancestry(resolver.store, [version.address for _, version in versions])
    for place, receipt in found.items():
        version = resolver.store.surviving(*place)
        if receipt is None or (version and version.faults()):
            raise DamagedError(
                f"{' '.join(place)} is damaged or missing. Run `rt-platform verify`."
            )
    receipts = [receipt for receipt in found.values() if receipt]
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["json"] = json.dumps
    page = environment.from_string((files(__package__) / "record.html").read_text("utf-8")).render(
        recipe=recipe,
        states=states,
        closed={s.partition.key for s in states if resolver.periods.closure(s.partition)},
        releases=[r for _, version in versions for r in releases_behind(resolver, version.address)],
        receipts=receipts,
        checks=[(receipt, check) for receipt in receipts for check in receipt.checks],
        sources=sorted({(s.name, s.sha256) for r in receipts for s in r.basis.sources}),
        trail=resolver.store.trail(),
        simulated=resolver.periods.policy.simulated,
        written_at=now(),
    )
    in_order = sorted(receipts, key=lambda receipt: receipt.created_at)
    events = [event for receipt in in_order for event in run_events(resolver.catalogue, receipt)]
    return AuditRecord(page, "".join(f"{json.dumps(event)}\n" for event in events))
