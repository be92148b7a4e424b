"""Keeps WORKSPACE/reports/ equal to the current report versions in the store."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rt_platform.base.store.records import write_durably
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status
from rt_platform.errors import DamagedError
from rt_platform.reports.rendering import render
from rt_platform.reports.tables import BLOCKED_SECTIONS, HEADINGS, PAGE_FILE, Heading

INDEX = "index.html"
ANY_YEAR = "[0-9]" * 4
_WHY_ABSENT = {
    Status.MISSING: "Not built yet",
    Status.STALE: "Out of date",
    Status.BLOCKED: "Blocked",
    Status.SKIPPED: "Nothing to report",
}


@dataclass(frozen=True)
class _Entry:
    """One line of the index."""

    year: str
    heading: Heading
    link: str = ""
    status: str = ""
    reason: str = ""


def page_name(asset: str, year: str) -> str:
    """Where a report's page lies within reports/, such as 2025/response_times.html."""
    return f"{year}/{asset.removeprefix('report_')}.html"


def mirror_pages(resolver: Resolver) -> None:
    """Copy out each current page, remove every other, and write the index."""
    folder = resolver.workspace.reports
    with resolver.store.lock():
        entries = [_mirror(state, folder) for state in resolver.states(HEADINGS)]
        index = render("index.html", entries=entries, simulated=resolver.periods.policy.simulated)
        _write_if_changed(folder / INDEX, index.encode())
        _remove_all_but({folder / entry.link for entry in entries if entry.link}, folder)


def _mirror(state: State, folder: Path) -> _Entry:
    year, heading = state.partition.key, HEADINGS[state.asset]
    if state.status is not Status.CURRENT or state.version is None:
        return _Entry(year, heading, status=_WHY_ABSENT[state.status], reason=state.reason)
    try:
        page = state.version.file(PAGE_FILE).read_bytes()
    except DamagedError:  # an erasure may have come since the resolver looked
        return _Entry(year, heading, status=_WHY_ABSENT[Status.STALE], reason="its page is gone.")
    link = page_name(state.asset, year)
    _write_if_changed(folder / link, page)
    if state.version.receipt.notes.get(BLOCKED_SECTIONS):
        return _Entry(year, heading, link, "Incomplete", "the page says what is blocked, and why.")
    return _Entry(year, heading, link)


def _write_if_changed(path: Path, content: bytes) -> None:
    if not path.is_file() or path.read_bytes() != content:
        write_durably(path, content)


def _remove_all_but(kept: set[Path], folder: Path) -> None:
    """Only pages of ours go: users may keep files of their own here."""
    ours = {page for asset in HEADINGS for page in folder.glob(page_name(asset, ANY_YEAR))}
    for page in ours - kept:
        page.unlink(missing_ok=True)
        with suppress(OSError):
            page.parent.rmdir()
