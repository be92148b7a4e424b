"""Keeps restricted/reports/ current: the reports with nothing rounded, and the pages of schools.

They are not stored. Each ends in a stamp of what it was made from, so it is made only once.
"""

import json
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from rt_platform.analysis.screener.school_tables import SCHOOL_SUMMARY
from rt_platform.base.schema.result import Skip
from rt_platform.base.store.records import write_durably
from rt_platform.engine.exporting import writing
from rt_platform.engine.graph.basis import NoBasis
from rt_platform.engine.graph.loader import BuildInputs, StoredVersion
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status
from rt_platform.errors import PlatformError
from rt_platform.reports import folder, rounding, schools
from rt_platform.reports.index import Entry, index_page, today
from rt_platform.reports.page import dated
from rt_platform.reports.tables import HEADINGS, PAGE_FILE

_STAMP_START, _STAMP_END = b"\n<!-- made from ", b" -->\n"
Notes = Mapping[str, object]

log = logging.getLogger(__name__)


class Stamp(NamedTuple):
    key: str
    made_on: str
    notes: Notes


def keep_exact_pages(resolver: Resolver, *, unbuilt_too: bool = False) -> list[Path]:
    """The index, then each page. One that is out of date goes, unless it can be made again.

    A page is made once its report is built, or with `unbuilt_too` as soon as its inputs are.
    """
    root = folder.exact_folder(resolver.workspace)
    with resolver.store.lock("exact-pages"), rounding.exact():
        entries = [made_today(resolver, s, root, unbuilt_too) for s in resolver.states(HEADINGS)]
        links = [entry.link for entry in entries]
        links += [_schools(resolver, state) for state in resolver.states([SCHOOL_SUMMARY.name])]
        links = list(filter(None, links))
        write_page(resolver, root / folder.INDEX, index_page(resolver, entries))
        folder.remove_all_but(links, root)
    return [root / link for link in (folder.INDEX, *links)]


def made_today(resolver: Resolver, state: State, root: Path, unbuilt_too: bool = False) -> Entry:
    """Keep a report's page under this folder as today's code makes it, even in a closed year."""
    recipe = resolver.catalogue.recipes[state.asset]
    try:
        basis = resolver.basis(recipe, state.partition)
    except (NoBasis, PlatformError):
        return Entry.absent(state)

    def make() -> tuple[bytes, Notes]:
        if not (unbuilt_too or state.status is Status.CURRENT):
            raise Skip(state.reason)
        result = recipe.build(BuildInputs(resolver, recipe, state.partition, basis, Path()))
        if not result.evidence["page"]["free_of_ids"].all():
            raise Skip("the page would hold a child's id.")
        return result.files[PAGE_FILE], result.notes

    path = root / folder.page_name(state.asset, state.partition.key)
    if stamp := _kept(resolver, path, basis.key, make):
        return Entry.linked(state, date.fromisoformat(stamp.made_on), stamp.notes)
    return Entry.absent(state)


def _schools(resolver: Resolver, state: State) -> str:
    """The link to a term's page of schools, if it has one."""
    if state.status is not Status.CURRENT or (version := state.version) is None:
        return ""
    term, simulated = state.partition.key, resolver.periods.policy.simulated

    def make() -> tuple[bytes, Notes]:
        summary = StoredVersion(resolver, state.partition, version).table(SCHOOL_SUMMARY.name)
        return schools.schools_page(summary, term, simulated=simulated).encode(), {}

    link, key = folder.schools_page_name(term), f"{version.key} {schools.VERSION} {simulated}"
    return (
        link if _kept(resolver, folder.exact_folder(resolver.workspace) / link, key, make) else ""
    )


def _kept(
    resolver: Resolver, path: Path, key: str, make: Callable[[], tuple[bytes, Notes]]
) -> Stamp | None:
    """Make the page, unless it was made from this key. None if it cannot be made."""
    with suppress(OSError, ValueError, TypeError):
        text = path.read_bytes().rpartition(_STAMP_START)[2].removesuffix(_STAMP_END)
        if (stamp := Stamp(*json.loads(unquote(text)))).key == key:
            return stamp
    try:
        (page, notes), made_on = make(), today(resolver)
    except Skip:
        return None
    except Exception as error:  # the results are published, so this must not fail their run
        log.warning("Warning: %s was not made: %s.", path, type(error).__name__)
        return None
    stamp = Stamp(key, made_on.isoformat(), notes)
    ending = _STAMP_START + quote(json.dumps(stamp)).encode() + _STAMP_END
    write_page(resolver, path, dated(page, made_on) + ending)
    return stamp


def write_page(resolver: Resolver, path: Path, content: bytes) -> None:
    if not folder.differs(path, content):
        return
    if path.is_relative_to(resolver.workspace.reports):
        write_durably(path, content)
    else:
        with writing(path, resolver.workspace) as stream:
            stream.write(content)
