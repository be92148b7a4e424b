"""Keeps WORKSPACE/reports/ equal to the current report versions in the store."""

from datetime import tzinfo
from pathlib import Path

from rt_platform.base.store.records import write_durably
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status
from rt_platform.errors import DamagedError
from rt_platform.reports.exact import keep_exact_pages
from rt_platform.reports.folder import INDEX, differs, remove_all_but
from rt_platform.reports.index import Entry, index_page
from rt_platform.reports.page import dated
from rt_platform.reports.tables import HEADINGS, PAGE_FILE


def mirror_pages(resolver: Resolver) -> None:
    """Copy out each current page, remove every other, and write the index. Then the exact ones."""
    folder = resolver.workspace.reports
    with resolver.store.lock():
        zone = resolver.periods.policy.calendar.timezone
        entries = [_mirror(state, folder, zone) for state in resolver.states(HEADINGS)]
        _write_if_changed(folder / INDEX, index_page(resolver, entries))
        remove_all_but((entry.link for entry in entries), folder)
    keep_exact_pages(resolver)


def _mirror(state: State, folder: Path, zone: tzinfo | None) -> Entry:
    if state.status is not Status.CURRENT or state.version is None:
        return Entry.absent(state)
    try:
        page = state.version.file(PAGE_FILE).read_bytes()
    except DamagedError:  # an erasure may have come since the resolver looked
        return Entry.absent(state)
    made_on = state.version.receipt.created_at.astimezone(zone).date()
    entry = Entry.linked(state, made_on, state.version.receipt.notes)
    _write_if_changed(folder / entry.link, dated(page, made_on))
    return entry


def _write_if_changed(path: Path, content: bytes) -> None:
    if differs(path, content):
        write_durably(path, content)
