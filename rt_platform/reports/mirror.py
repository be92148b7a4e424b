"""Keeps WORKSPACE/reports/ equal to the current report versions in the store."""

from pathlib import Path

from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status
from rt_platform.errors import DamagedError
from rt_platform.reports.exact import keep_exact_pages, made_today, write_page
from rt_platform.reports.folder import INDEX, remove_all_but
from rt_platform.reports.index import Entry, index_page
from rt_platform.reports.page import dated
from rt_platform.reports.tables import HEADINGS, PAGE_FILE


def mirror_pages(resolver: Resolver) -> None:
    """Copy out each current page, remove every other, and write the index. Then the exact ones."""
    folder = resolver.workspace.reports
    with resolver.store.lock("pages"):
        entries = [_mirror(resolver, state, folder) for state in resolver.states(HEADINGS)]
        write_page(resolver, folder / INDEX, index_page(resolver, entries))
        remove_all_but((entry.link for entry in entries), folder)
    keep_exact_pages(resolver)


def _mirror(resolver: Resolver, state: State, folder: Path) -> Entry:
    if state.status is not Status.CURRENT or state.version is None:
        return Entry.absent(state)
    # A closed year's stored page may show what today's rules withhold, such as a school's count.
    if (
        state.version.receipt.basis.code_version
        < resolver.catalogue.recipes[state.asset].code_version
    ):
        return made_today(resolver, state, folder)
    try:
        page = state.version.file(PAGE_FILE).read_bytes()
    except DamagedError:  # an erasure may have come since the resolver looked
        return Entry.absent(state)
    made_on = state.version.receipt.created_at.astimezone(
        resolver.periods.policy.calendar.timezone
    ).date()
    entry = Entry.linked(state, made_on, state.version.receipt.notes)
    write_page(resolver, folder / entry.link, dated(page, made_on))
    return entry
