"""Which terms, years and cohorts a workspace has, and the policy that holds in each."""

from datetime import datetime
from functools import cached_property

from rt_platform.base.inputs.inbox import DATED_FOLDERS
from rt_platform.base.policy.loading import parse_pinned_policy
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.base.store.pins import Pin, PinKind, slot
from rt_platform.errors import DamagedError, PlatformError
from rt_platform.workspace import Workspace

ROOT_ASSET = "responses"


def term_partition(term: str) -> Partition:
    return Partition(Scope.TERM, term, year=term[:4])


class Periods:
    """A snapshot. A closed term or year keeps the terms and policy that it was closed with."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.policy = workspace.read_policy()
        self.pins = workspace.store.pins()
        self.closed = {pin.name: pin for pin in self.pins if pin.kind is PinKind.CLOSED}
        self._pinned_policies: dict[str, Policy] = {}

    def closures(self, partition: Partition) -> list[Pin]:
        """The closed term and the closed year that hold a partition, in that order."""
        year = self.closed.get(partition.year)
        if partition.scope is not Scope.TERM:
            return [year] if year else []
        pins = [self.closed.get(partition.key), year]
        return [pin for pin in pins if pin and partition.key in pin.terms]

    def closure(self, partition: Partition) -> Pin | None:
        return next(iter(self.closures(partition)), None)

    def policy_for(self, partition: Partition) -> Policy:
        pin = self.closure(partition)
        if pin is None:
            return self.policy
        if pin.name not in self._pinned_policies:
            # A table that a later release added is for results that the closure has yet to hold.
            # But nothing is released to a period after it has closed.
            today = self.policy.model_dump(mode="json", exclude={*pin.policy, "release"})
            self._pinned_policies[pin.name] = parse_pinned_policy(today | pin.policy)
        return self._pinned_policies[pin.name]

    def _named_cohorts(self, year: str) -> dict[str, list[str]]:
        pin = self.closed.get(year)
        return pin.policy["cohorts"] if pin else self.policy.cohorts

    @cached_property
    def terms(self) -> list[str]:
        closed = {term for pin in self.closed.values() for term in pin.terms}
        return sorted(closed.union(self.workspace.inbox.periods("responses")))

    @cached_property
    def years(self) -> list[str]:
        inbox = self.workspace.inbox
        delivered = [period for kind in DATED_FOLDERS for period in inbox.periods(kind)]
        return sorted({period[:4] for period in [*delivered, *self.closed]})

    def terms_of_year(self, year: str) -> list[str]:
        pin = self.closed.get(year)
        return list(pin.terms) if pin else [term for term in self.terms if term[:4] == year]

    def terms_of_cohort(self, cohort: str, year: str) -> list[str]:
        named = self._named_cohorts(year).get(cohort)
        return [term for term in self.terms_of_year(year) if named is None or term in named]

    def _year_levels(self, term: str) -> set[str]:
        """Those of its pinned version, or its last good one: a receipt outlives any erasure."""
        store, pin = self.workspace.store, self.closure(term_partition(term))
        pinned = pin.versions.get(slot(ROOT_ASSET, term)) if pin else None
        key = pinned or store.pointer(ROOT_ASSET, term).published
        try:
            receipt = store.receipt(ROOT_ASSET, term, key) if key else None
        except DamagedError:
            return set()
        return set(receipt.slices(ROOT_ASSET)) - {""} if receipt else set()

    @cached_property
    def cohorts(self) -> list[Partition]:
        """One for each year level with rows. Until a cohort has any, it stands under its name."""
        levels = {term: self._year_levels(term) for term in self.terms}
        partitions = []
        for year in self.years:
            named = self._named_cohorts(year)
            for cohort in [year, *named]:
                terms = self.terms_of_cohort(cohort, year)
                keys = sorted({f"{cohort}.{level}" for term in terms for level in levels[term]})
                if terms:
                    partitions += [Partition(Scope.COHORT, k, year) for k in keys or [cohort]]
        return partitions

    def partitions(self, scope: Scope) -> list[Partition]:
        if scope is Scope.TERM:
            return [term_partition(term) for term in self.terms]
        if scope is Scope.COHORT:
            return self.cohorts
        return [Partition(scope, year, year) for year in self.years]

    def find(self, scope: Scope, key: str) -> Partition | None:
        return next((p for p in self.partitions(scope) if p.key == key), None)

    def overlapping(self, reader: Partition, scope: Scope) -> list[Partition]:
        """The partitions of another scope that a partition reads."""
        if scope is reader.scope:
            return [reader]
        if scope is not Scope.TERM:
            return [p for p in self.partitions(scope) if p.year == reader.year]
        return [term_partition(term) for term in self.terms_of_cohort(reader.cohort, reader.year)]

    def term_before(self, partition: Partition) -> list[Partition]:
        return [term_partition(term) for term in self.terms if term < partition.key][-1:]

    def earlier(self, reader: Partition, scope: Scope) -> list[Partition]:
        """The partitions of earlier terms or, unless both scopes are terms, of earlier years."""
        if scope is reader.scope is Scope.TERM:
            return [p for p in self.partitions(scope) if p.key < reader.key]
        return [p for p in self.partitions(scope) if p.year < reader.year]

    def calibrated_on(self, reader: Partition) -> list[Partition]:
        """Each year level of the earlier cohort whose frozen calibration scores a reader's year."""
        name = self.policy_for(reader).calibration.frozen.get(reader.year)
        source = {pin.cohort for pin in self.pins if (pin.kind, pin.name) == (PinKind.FROZEN, name)}
        return [p for p in self.earlier(reader, Scope.COHORT) if p.cohort in source]

    def overdue(self) -> dict[str, str]:
        """A message for each term that has no files and is past its date in the calendar."""
        today = datetime.now(self.policy.calendar.timezone).date()
        return {
            term: f"{term} was due on {day}, and inbox/responses/{term}/ has no files."
            for term, day in self.policy.calendar.due.items()
            if day < today and term not in self.terms
        }

    def unused_calibrations(self) -> list[str]:
        """A message for each year that the policy freezes and that has no files."""
        return [
            f'calibration.frozen names "{cohort}", and the inbox has no such year. If it is yet to '
            "come, nothing need be done."
            for cohort in self.policy.calibration.frozen
            if cohort not in (*self.years, *self.policy.cohorts)
        ]

    def require(self, name: str | None) -> None:
        """Refuse a --partition that names nothing."""
        cohorts = [key for p in self.cohorts for key in (p.cohort, p.key)]
        known = list(dict.fromkeys([*self.years, *self.terms, *cohorts]))
        if name is not None and name not in known:
            choices = ", ".join(known) or "none yet"
            raise PlatformError(f"No year, term or cohort is named {name}. There are: {choices}.")

    def within(self, partition: Partition, name: str | None) -> bool:
        """Whether a partition is, or lies in, the year, term or cohort that a user named."""
        return name in (None, partition.key, partition.year, partition.cohort)

    def overlaps(self, partition: Partition, name: str | None) -> bool:
        """Whether a partition shares a term with what a user named."""
        if name is None or self.within(partition, name):
            return True
        if name in self.terms:
            return partition.scope is not Scope.TERM and name in self._terms_in(partition)
        named = [p for p in self.cohorts if self.within(p, name)]
        terms = {term for p in named for term in self._terms_in(p)}
        return partition.scope is not Scope.COHORT and not terms.isdisjoint(
            self._terms_in(partition)
        )

    def _terms_in(self, partition: Partition) -> list[str]:
        return [p.key for p in self.overlapping(partition, Scope.TERM)]
