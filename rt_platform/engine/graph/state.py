"""Where one asset partition stands."""

from dataclasses import dataclass
from enum import StrEnum

from rt_platform.base.naming.aliases import ALIAS
from rt_platform.base.schema.partition import Partition
from rt_platform.base.store.pins import slot
from rt_platform.base.store.receipt import Basis
from rt_platform.base.store.version import Version


class Status(StrEnum):
    CURRENT = "current"
    MISSING = "missing"
    STALE = "stale"
    BLOCKED = "blocked"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class State:
    asset: str
    partition: Partition
    status: Status
    reason: str = ""
    # What its version should be made from; unknown until its inputs are built.
    basis: Basis | None = None
    # The version stored under that key: published, rejected or skipped.
    version: Version | None = None
    # The unbuilt inputs, as asset and partition.
    waits_for: tuple[tuple[str, Partition], ...] = ()
    # Whether the reason is another asset's, passed down.
    inherited: bool = False
    # Skipped since it was blocked when its period closed: no reader may pool the rest.
    withheld: bool = False

    @property
    def label(self) -> str:
        return f"{self.asset} {self.partition.key}"

    @property
    def slot(self) -> str:
        return slot(self.asset, self.partition.key)

    @property
    def pending(self) -> bool:
        return self.status in (Status.MISSING, Status.STALE)

    @property
    def unusable(self) -> bool:
        return self.pending or self.status is Status.BLOCKED

    @property
    def cause(self) -> str:
        """The reason, as an asset downstream gives it."""
        return self.reason if self.inherited else f"{self.label} is {self.status}: {self.reason}"

    def describe(self) -> str:
        return f"{self.label} is {self.status}" + (f": {self.reason}" if self.reason else ".")


def what_changed(old: Basis, new: Basis) -> list[str]:
    """The differences between two bases of one asset, in a user's words."""
    old_files, new_files = ({s.name: s.sha256 for s in (*b.sources, *b.suites)} for b in (old, new))
    # A name that has gained an alias must not be given as it was.
    hidden = {sha256 for name, sha256 in new_files.items() if ALIAS in name}
    old_files = {n: sha for n, sha in old_files.items() if n in new_files or sha not in hidden}
    old_inputs, new_inputs = (
        {f"{i.table} {i.partition}": (i.content, i.absent, i.reason) for i in b.inputs}
        for b in (old, new)
    )
    changes = []
    for prefix, before, after in [
        ("file ", old_files, new_files),
        ("policy key ", old.policy, new.policy),
        ("", old_inputs, new_inputs),
    ]:
        for name in before | after:
            if str(before.get(name)) != str(after.get(name)):
                verb = "is new" if name not in before else "changed" if name in after else "is gone"
                changes.append(f"{prefix}{name} {verb}")
    for change, differs in [
        ("the withdrawals changed", old.withdrawals != new.withdrawals),
        ("the frozen calibration changed", old.frozen != new.frozen),
        ("the code changed", (old.code_version, old.stan) != (new.code_version, new.stan)),
    ]:
        if differs:
            changes.append(change)
    return changes
