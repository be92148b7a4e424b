"""What format 1 lets an older store leave out, and how each gap is filled as it is read.

Nothing here writes: an older record stays on disk as it was sealed.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from rt_platform.base.store.pointer import Publication
from rt_platform.base.store.trail import Event


def with_withheld(pin: Any) -> Any:
    """A pin without `withheld` tells what was blocked on closing only in its reasons' words."""
    if not isinstance(pin, dict) or "withheld" in pin:
        return pin
    reasons = pin.get("not_issued", {})
    return pin | {"withheld": [s for s, why in reasons.items() if why.startswith("it was blocked")]}


def with_last_publication(
    built: tuple[Publication, ...], published: str, pointer_written: datetime
) -> tuple[Publication, ...]:
    """For a pointer with no log, the receipts give one. They miss a version that came back."""
    if built and built[-1].key == published:
        return built
    at = max([pointer_written, *(entry.at for entry in built)])
    return (*built, Publication(at=at, key=published))


def pruned_without_record(prunings: Iterable[Event], since: datetime) -> Sequence[Event]:
    """Those of release 0.1, which kept no receipt of what it removed."""
    return [event for event in prunings if since < event.at and not event.versions]
