"""Gathers what the store holds on one child."""

from dataclasses import dataclass, field

import pandas as pd

from rt_platform.base.schema.frames import decoded
from rt_platform.base.store.version import Only
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.loader import load, usable_versions
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import Status
from rt_platform.errors import PlatformError


@dataclass
class Dossier:
    """One child's rows, and a note on each result that was consulted and is not current."""

    resolver: Resolver
    student_id: str
    stale_ok: bool
    years: set[str] | None = None  # those that have the child, once they are known
    not_current: dict[str, None] = field(default_factory=dict)

    def table(self, name: str, only: Only | None = None) -> pd.DataFrame:
        """The child's rows of a table. One with no children in it is whole, but for `only`."""
        table = self.resolver.catalogue.tables[name]
        years = [None] if self.years is None else sorted(self.years)
        states = [state for year in years for state in self.resolver.states([table.asset], year)]
        for state in states:
            if state.status in (Status.STALE, Status.BLOCKED) and not state.waits_for:
                self.not_current[state.cause] = None
        shown = [state for state in states if self.stale_ok or state.status is Status.CURRENT]
        only = {"student_id": [self.student_id]} if "student_id" in table.column_names else only
        frame = load(
            self.resolver,
            table,
            usable_versions(self.resolver, shown, stale_ok=True),
            only=only,
        )
        return decoded(frame)


def open_dossier(resolver: Resolver, student_id: str, *, stale_ok: bool = False) -> Dossier:
    """The errors do not repeat the id, since they may end up in a log."""
    resolver.withdrawals.require_readable()
    if resolver.withdrawals.among(pd.Series([student_id])).all():
        raise PlatformError("Consent for this child was withdrawn, so there is nothing to show.")
    dossier = Dossier(resolver, student_id, stale_ok)
    found = [dossier.table(name) for name in _tables_of_children(resolver.catalogue)]
    dossier.years = {
        key[:4] for rows in found for key in rows["term" if "term" in rows else "year"]
    }
    if not dossier.years:
        advice = "Ids are text: check its case and any leading zeros."
        raise PlatformError(
            "\n".join([f"No current result has this id. {advice}", *dossier.not_current])
        )
    return dossier


def _tables_of_children(catalogue: Catalogue) -> list[str]:
    """For each delivery, a table that names all its children: a short one, if it has that."""
    short = {"responses": "responses.students"}
    names = [short.get(name, name) for name, recipe in catalogue.recipes.items() if recipe.inbox]
    return [*names, "responses.held"]
