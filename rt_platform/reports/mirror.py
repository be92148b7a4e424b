"""Keeps WORKSPACE/reports/ equal to the current report versions in the store."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, tzinfo
from pathlib import Path

from rt_platform.base.store.records import write_durably
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status
from rt_platform.errors import DamagedError
from rt_platform.reports.index import Entry, index_page
from rt_platform.reports.page import dated
from rt_platform.reports.tables import BLOCKED_SECTIONS, HEADINGS, PAGE_FILE

INDEX = "index.html"
ANY_YEAR = "[0-9]" * 4
WHY_ABSENT = {
    Status.MISSING: "Not built yet",
    Status.STALE: "Out of date",
    Status.BLOCKED: "Blocked",
    Status.SKIPPED: "Nothing to report",
}


def page_name(asset: str, year: str) -> str:
    """Where a report's page lies within reports/, such as 2025/response_times.html."""
    return f"{year}/{asset.removeprefix('report_')}.html"


def mirror_pages(resolver: Resolver) -> None:
    """Copy out each current page, remove every other, and write the index."""
    folder = resolver.workspace.reports
    with resolver.store.lock():
        zone = resolver.periods.policy.calendar.timezone
        entries = [_mirror(state, folder, zone) for state in resolver.states(HEADINGS)]
        _write_if_changed(folder / INDEX, index_page(resolver, entries))
        remove_all_but(entries, folder)


def linked(state: State, made_on: date, notes: Mapping[str, object]) -> Entry:
    link = page_name(state.asset, state.partition.key)
    return Entry(state, link, made_on, notes, "Partly blocked" * bool(notes.get(BLOCKED_SECTIONS)))


def _mirror(state: State, folder: Path, zone: tzinfo | None) -> Entry:
    if state.status is not Status.CURRENT or state.version is None:
        return Entry(state, status=WHY_ABSENT[state.status], reason=state.reason)
    try:
        page = state.version.file(PAGE_FILE).read_bytes()
    except DamagedError:  # an erasure may have come since the resolver looked
        return Entry(state, status=WHY_ABSENT[Status.STALE], reason="its page is gone.")
    made_on = state.version.receipt.created_at.astimezone(zone).date()
    entry = linked(state, made_on, state.version.receipt.notes)
    _write_if_changed(folder / entry.link, dated(page, made_on))
    return entry


def _write_if_changed(path: Path, content: bytes) -> None:
    if not path.is_file() or path.read_bytes() != content:
        write_durably(path, content)


def remove_all_but(entries: Sequence[Entry], folder: Path) -> None:
    """Only pages of ours go: users may keep files of their own here."""
    ours = {page for asset in HEADINGS for page in folder.glob(page_name(asset, ANY_YEAR))}
    for page in ours - {folder / entry.link for entry in entries}:
        page.unlink(missing_ok=True)
        with suppress(OSError):
            page.parent.rmdir()
