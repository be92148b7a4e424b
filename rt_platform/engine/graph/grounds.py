"""What a partition rests on besides other assets: files, suites, policy and its last version."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property

from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.selection import values_of
from rt_platform.base.schema.partition import Partition
from rt_platform.base.store.hashing import remembered_hash
from rt_platform.base.store.receipt import Basis, Outcome, Source
from rt_platform.base.store.version import Version
from rt_platform.engine.graph.basis import NoBasis, frozen_version
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.consent import Withdrawals
from rt_platform.engine.graph.late import ClosedTerm, as_used
from rt_platform.engine.graph.periods import ROOT_ASSET, Periods, term_partition
from rt_platform.engine.graph.recipe import Recipe
from rt_platform.engine.graph.redelivery import Loss, losses
from rt_platform.engine.graph.state import Status
from rt_platform.errors import DamagedError


class Grounds:
    def __init__(
        self, catalogue: Catalogue, periods: Periods, issued: Callable[[Partition], Version | None]
    ) -> None:
        self.catalogue, self.periods, self.workspace = catalogue, periods, periods.workspace
        self._issued = issued  # a closed term's pinned responses

    @cached_property
    def withdrawals(self) -> Withdrawals:
        return Withdrawals.read(self.workspace, self.periods.policy.withdrawn)

    def closed_term(self, term: Partition) -> ClosedTerm:
        return ClosedTerm(self.periods, term, self._issued(term), self.withdrawals)

    def policy(self, recipe: Recipe, partition: Partition) -> Policy:
        policy = self.periods.policy_for(partition)
        if recipe.late and recipe.inbox:  # a late file may need today's layout, or a decision
            today = self.periods.policy
            update = {"responses": today.responses, "redelivery": today.redelivery}
            return policy.model_copy(update=update)
        return policy

    def files(self, recipe: Recipe, partition: Partition) -> tuple[SourceFile, ...]:
        if recipe.inbox and recipe.late:
            return self.closed_term(partition).late_files()
        return self.workspace.inbox.files(recipe.inbox, partition.key) if recipe.inbox else ()

    def archived(self, recipe: Recipe, partition: Partition) -> tuple[Source, ...]:
        is_late = recipe.inbox and recipe.late
        return self.closed_term(partition).archived(recipe.name) if is_late else ()

    @cached_property
    def _own_suites(self) -> dict[str, SourceFile]:
        paths = sorted(self.workspace.suites.glob("[!.]*.json"))
        return {path.stem: SourceFile(f"{path.parent.name}/{path.name}", path) for path in paths}

    def suites(self, recipe: Recipe) -> dict[str, SourceFile]:
        """The user's suite for each of a recipe's tables. Late rows meet the issued table's."""
        found = {table.name: self._own_suites.get(table.name) for table in recipe.tables}
        if recipe.late and not found[recipe.name]:
            found[recipe.name] = self._own_suites.get(recipe.extends or ROOT_ASSET)
        return {table: suite for table, suite in found.items() if suite}

    def last_good(self, asset: str, partition: str) -> Version | None:
        """Damage to it must not stop its successor from being built."""
        with suppress(DamagedError):
            return self.workspace.store.last_published(asset, partition)
        return None

    def last_intact(self, asset: str, partition: str) -> Version | None:
        last = self.last_good(asset, partition)
        return last if last and not last.faults() else None

    def losses(self, recipe: Recipe, version: Version, *, accepted: bool) -> list[Loss]:
        """The files of a delivery that have lost children since its last good version."""
        last = self.last_intact(*version.address[:2]) if recipe.inbox else None
        if last is None or version.receipt.outcome is not Outcome.PUBLISHED:
            return []
        policy, term = self.periods.policy, term_partition(version.receipt.basis.partition)
        issued = self._issued(term) if recipe.late else None
        found = losses(self.catalogue, as_used(last), version, policy, self.withdrawals, issued)
        return [loss for loss in found if loss.is_accepted(policy) == accepted]

    def skip_if_idle(self, recipe: Recipe, partition: Partition) -> None:
        if recipe.late and not self.periods.closure(partition):
            raise NoBasis(Status.SKIPPED, "the term is open, so no file is late.")

    def basis(self, recipe: Recipe, partition: Partition) -> Basis:
        """All of a basis but the other assets that it reads."""
        self.skip_if_idle(recipe, partition)
        sources, program = _hashed(self.files(recipe, partition)), recipe.program
        if recipe.late:
            sources += self.archived(recipe, partition)
            sources = tuple(sorted(sources, key=lambda source: source.name))
        if recipe.inbox and sources:
            self.withdrawals.require_readable()
        elif recipe.inbox:
            kind = "late files" if recipe.late else "files"
            raise NoBasis(Status.SKIPPED, f"inbox/{recipe.inbox}/{partition.key}/ has no {kind}.")
        return Basis(
            asset=recipe.name,
            partition=partition.key,
            code_version=recipe.code_version,
            stan={n: remembered_hash(program.folder / n) for n in program.files} if program else {},
            policy=values_of(self.policy(recipe, partition), recipe.policy),
            sources=sources,
            suites=_hashed(self.suites(recipe).values()),
            withdrawals=self.withdrawals.digest if recipe.inbox else None,
            frozen=frozen_version(self.periods, recipe, partition) if recipe.freezable else None,
        )


def _hashed(files: Iterable[SourceFile]) -> tuple[Source, ...]:
    return tuple(Source(name=file.name, sha256=remembered_hash(file.path)) for file in files)
