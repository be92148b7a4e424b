"""What is known about one version of an asset."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from rt_platform.base.store.hashing import digest
from rt_platform.base.store.records import Part, Record


class Check(Part):
    """The result of one asset check. Its messages point at files and rows, never at a child."""

    name: str
    passed: bool
    blocking: bool = True
    n_failed: int = 0
    messages: tuple[str, ...] = ()

    @classmethod
    def of(cls, name: str, faults: Iterable[str], *, blocking: bool = True) -> Self:
        """A check that fails with each of these faults, and passes if there is none."""
        said = tuple(dict.fromkeys(faults))
        return cls(name=name, passed=not said, blocking=blocking, n_failed=len(said), messages=said)

    @property
    def blocks(self) -> bool:
        return self.blocking and not self.passed


class Source(Part):
    name: str
    sha256: str


class InputVersion(Part):
    """One partition of one input, and the part of it that was read."""

    table: str
    partition: str
    columns: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    year_level: str | None = None
    previous_term: bool = False
    earlier: bool = False
    version: str | None = None
    content: str | None = None
    absent: str | None = None  # blocked or skipped
    reason: str = ""
    inherited: bool = False  # the reason is that of an asset further upstream
    withheld: bool = False  # skipped, since it was blocked when its period closed

    @property
    def is_blocked(self) -> bool:
        """What was blocked when its period closed is skipped from then on, and still lacking."""
        return self.absent == "blocked" or self.withheld

    @property
    def cause(self) -> str:
        """Why it is absent, in words that name the asset where the trouble began."""
        own = "" if self.inherited else f"{self.asset} {self.partition} is {self.absent}: "
        return own + self.reason

    @property
    def asset(self) -> str:
        return self.table.partition(".")[0]


class FrozenVersion(Part):
    """The version of the same asset whose calibration was reused."""

    name: str
    partition: str
    version: str


class Basis(Part):
    """Everything that decides a version's content."""

    asset: str
    partition: str
    code_version: int
    stan: dict[str, str] = {}
    policy: dict[str, Any] = {}
    sources: tuple[Source, ...] = ()
    suites: tuple[Source, ...] = ()  # the user's own, in the workspace's expectations/
    withdrawals: str | None = None
    inputs: tuple[InputVersion, ...] = ()
    frozen: FrozenVersion | None = None
    redacted_from: str | None = None

    @property
    def key(self) -> str:
        """The version's name. It rests on the inputs' content, not on which version held it."""
        # Defaults are left out, so that a field added later leaves existing keys as they are.
        holders = {"inputs": {"__all__": {"version", "inherited", "withheld"}}}
        return digest(self.model_dump(mode="json", exclude=holders, exclude_defaults=True))


class Slice(Part):
    """One year level's rows of a table, or all its rows: a digest for each column."""

    rows: int
    columns: dict[str, str]


class Outcome(StrEnum):
    PUBLISHED = "published"
    REJECTED = "rejected"
    SKIPPED = "skipped"


class Receipt(Record):
    key: str
    basis: Basis
    outcome: Outcome
    created_at: datetime
    run_id: str
    reason: str = ""
    tables: dict[str, dict[str, Slice]] = {}  # table, then year level ("" for none)
    files: dict[str, str] = {}  # the SHA-256 of every other file in the version's folder
    checks: tuple[Check, ...] = ()
    notes: dict[str, str | int | float] = {}
    libraries: dict[str, str] = {}
    held: tuple[str, ...] = ()  # of its basis's late files, those that failed a gate
    built_as: str | None = None  # of a redacted copy: the key of the version that was built
    erased_at: datetime | None = None
    pruned_at: datetime | None = None

    def slices(self, table: str, year_level: str | None = None) -> dict[str, Slice]:
        slices = self.tables.get(table, {}).items()
        return {level: part for level, part in slices if year_level in (None, level)}

    def rows(self, table: str, year_level: str | None = None) -> int:
        return sum(part.rows for part in self.slices(table, year_level).values())

    def content(
        self, table: str, columns: Iterable[str], year_level: str | None, files: Iterable[str]
    ) -> str:
        """A digest of just these columns, rows and files."""
        wanted = set(columns)
        data = {
            level: {name: d for name, d in part.columns.items() if not wanted or name in wanted}
            for level, part in self.slices(table, year_level).items()
        }
        return digest([data, [self.files.get(name) for name in files]])

    @property
    def warnings(self) -> list[str]:
        return [text for check in self.checks if not check.blocking for text in check.messages]
