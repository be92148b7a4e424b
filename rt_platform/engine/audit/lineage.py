"""The receipts that a version rests on."""

from collections.abc import Iterable

from rt_platform.base.store.receipt import Receipt
from rt_platform.base.store.store import Store
from rt_platform.base.store.trail import Address


def parents(receipt: Receipt) -> list[Address]:
    basis = receipt.basis
    found = [(held.asset, held.partition, held.version) for held in basis.inputs if held.version]
    if basis.frozen:
        found.append((basis.asset, basis.frozen.partition, basis.frozen.version))
    if basis.redacted_from:
        found.append((basis.asset, basis.partition, basis.redacted_from))
    return list(dict.fromkeys(found))


def ancestry(store: Store, addresses: Iterable[Address]) -> dict[Address, Receipt | None]:
    """These versions and all upstream of them, nearest first. None marks a lost receipt."""
    found: dict[Address, Receipt | None] = {}
    queue = list(addresses)
    for place in queue:
        if place not in found:
            found[place] = receipt = store.receipt(*place)
            queue.extend(parents(receipt) if receipt else ())
    return found
