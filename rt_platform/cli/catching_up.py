"""What `run` does. It loads Dagster, which takes seconds, only if there is news for it."""

from collections.abc import Sequence

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting import CLUSTER_FILE
from rt_platform.base.process import importing
from rt_platform.base.store.hashing import digest
from rt_platform.base.store.records import write_durably
from rt_platform.engine import notices
from rt_platform.engine.graph.building import forget_crashes
from rt_platform.engine.graph.overview import reminders, unread_files
from rt_platform.engine.graph.planning import appearance
from rt_platform.engine.graph.resolver import Resolver


def _summary(resolver: Resolver, assets: Sequence[str], within: str | None) -> bytes:
    states = [(s.label, appearance(CATALOGUE, s)) for s in resolver.states(CATALOGUE.recipes)]
    faults = [reminders(resolver), unread_files(resolver)]
    return digest([list(assets), within, states, faults]).encode()


def catch_up(resolver: Resolver, assets: Sequence[str], within: str | None) -> None:
    """Build what is due of these assets, and leave Dagster showing what `status` shows."""
    workspace = resolver.workspace
    notices.last_good_calendar(workspace)
    notices.resend_waiting(workspace)
    notices.notify_overdue(resolver.periods)
    states = resolver.with_upstream(assets, within)
    # Beside the instance, so that it goes if the instance does. A cluster's is elsewhere.
    note = workspace.store.root / "dagster" / "settled"
    embedded = not (workspace.root / CLUSTER_FILE).exists()
    built = not any(state.pending or (state.basis and not state.version) for state in states)
    noted = note.read_bytes() if embedded and built and note.exists() else None
    if noted and noted == _summary(resolver, assets, within):
        return

    with importing():
        from rt_platform.assets.wiring.launching import run_what_is_due

    note.unlink(missing_ok=True)
    forget_crashes(resolver, states)
    if (shown := run_what_is_due(workspace, assets, within)) and embedded:
        write_durably(note, _summary(shown, assets, within))
