"""What `run` does. It loads Dagster, which takes seconds, only if there is news for it."""

from collections.abc import Sequence

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.hosting import notices
from rt_platform.base.store.hashing import digest
from rt_platform.base.store.records import write_durably
from rt_platform.engine.graph.overview import reminders, unread_files
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status

CLUSTER_FILE = "cluster.toml"


def appearance(state: State) -> str:
    """Equal for two states that Dagster would show alike. It starts with the status."""
    recipe = CATALOGUE.recipes[state.asset]
    shown: object = state.reason
    if state.version and state.status is Status.CURRENT:
        shown = [state.version.key, recipe.code_version, sorted({r.asset for r in recipe.reads})]
    return f"{state.status} {digest(shown)}"


def forget_crashes(resolver: Resolver, states: Sequence[State]) -> None:
    """A crash may have had a passing cause, such as a full disk, so a new run tries again."""
    for state in states:
        if state.basis and not state.version:
            resolver.store.update_pointer(state.asset, state.partition.key, crashed=None)


def _summary(resolver: Resolver, assets: Sequence[str], within: str | None) -> bytes:
    states = [(state.label, appearance(state)) for state in resolver.states(CATALOGUE.recipes)]
    faults = [reminders(resolver), unread_files(resolver)]
    return digest([list(assets), within, states, faults]).encode()


def settle(resolver: Resolver, assets: Sequence[str], within: str | None) -> None:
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

    from rt_platform.assets.hosting.launching import run_until_settled

    note.unlink(missing_ok=True)
    forget_crashes(resolver, states)
    if (shown := run_until_settled(workspace, assets, within)) and embedded:
        write_durably(note, _summary(shown, assets, within))
