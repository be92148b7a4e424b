"""The same pages with nothing rounded, under restricted/. They are made afresh, and not stored."""

import logging
from pathlib import Path

from rt_platform.base.schema.result import Skip
from rt_platform.engine.exporting import writing
from rt_platform.engine.graph.loader import BuildInputs
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status
from rt_platform.errors import NotCurrentError
from rt_platform.reports import mirror, rounding
from rt_platform.reports.index import Entry, index_page, today
from rt_platform.reports.page import dated
from rt_platform.reports.tables import HEADINGS, PAGE_FILE

log = logging.getLogger(__name__)


def write_exact_pages(resolver: Resolver, within: str | None) -> list[Path]:
    """The index, then each page. Those of an earlier time go, as they may no longer be true."""
    folder = resolver.workspace.restricted / "reports"
    with rounding.exact():
        made = [_page(resolver, state) for state in resolver.overlapping(HEADINGS, within)]
        entries = [entry for entry, _ in made]
        pages = {mirror.INDEX: index_page(resolver, entries)}
    pages |= {entry.link: page for entry, page in made if entry.link}
    for name, page in pages.items():
        with writing(folder / name, resolver.workspace) as stream:
            stream.write(page)
    mirror.remove_all_but(entries, folder)
    return [folder / name for name in pages]


def _page(resolver: Resolver, state: State) -> tuple[Entry, bytes]:
    recipe = resolver.catalogue.recipes[state.asset]
    try:
        basis = resolver.basis_today(recipe, state.partition)
        result = recipe.build(BuildInputs(resolver, recipe, state.partition, basis, Path()))
    except NotCurrentError as error:
        log.warning("Warning: %s", error)
        return Entry(state, status=mirror.WHY_ABSENT[Status.MISSING]), b""
    except Skip as skip:
        return Entry(state, status=mirror.WHY_ABSENT[Status.SKIPPED], reason=str(skip)), b""
    made_on = today(resolver)
    return mirror.linked(state, made_on, result.notes), dated(result.files[PAGE_FILE], made_on)
