"""Where versions, pointers, pins and locks lie, and the atomic steps that change them."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from glob import glob
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from rt_platform.base.store import older
from rt_platform.base.store.pins import Pin, PinKind, slot
from rt_platform.base.store.pointer import POINTER, Pointer, Publication
from rt_platform.base.store.receipt import Outcome, Receipt
from rt_platform.base.store.records import flush, now
from rt_platform.base.store.trail import Event
from rt_platform.base.store.version import RECEIPT, Version
from rt_platform.errors import DamagedError


@dataclass(frozen=True)
class Store:
    root: Path

    def prepare(self) -> None:
        """Make the store readable by its owner alone, also after a copy that lost the mode."""
        self.root.mkdir(mode=0o700, exist_ok=True)
        self.root.chmod(0o700)

    def lock(self, name: str = "store") -> BaseFileLock:
        """The `store` lock guards every change. It is held briefly, and never while building."""
        return FileLock(self.root / "locks" / f"{name}.lock", is_singleton=True)

    def is_locked(self, name: str) -> bool:
        try:
            with FileLock(self.lock(name).lock_file, blocking=False):
                return False
        except Timeout:
            return True

    @contextmanager
    def scratch(self, asset: str, partition: str) -> Iterator[Path]:
        """The sole right to build an asset partition, with an empty folder to do it in."""
        name = f"{asset}@{partition}"
        folder = self.root / "scratch" / name
        with self.lock(name):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            try:
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)

    def sweep(self) -> None:
        """Remove what killed builds left behind: it can hold children's rows and draws."""
        for folder in (self.root / "scratch").glob("*"):
            lock = FileLock(self.lock(folder.name).lock_file, blocking=False)
            with suppress(Timeout), lock:
                shutil.rmtree(folder, ignore_errors=True)

    def folder(self, asset: str, partition: str) -> Path:
        return self.root.joinpath("versions", asset, partition)

    def version_folders(self) -> list[Path]:
        return sorted(path for path in self.root.glob("versions/*/*/*") if path.is_dir())

    def version(self, asset: str, partition: str, key: str | None) -> Version | None:
        folder = self.folder(asset, partition) / str(key)
        return Version.open(folder) if folder.is_dir() else None

    def surviving(self, asset: str, partition: str, key: str | None) -> Version | None:
        """A version, or what withdrawals have left of it."""
        if key is None or (version := self.version(asset, partition, key)):
            return version if key else None
        built = self.as_built(asset, partition, key)
        copies = [
            receipt
            for receipt in self._receipts(asset, partition, gone_too=False)
            if self._built_as(receipt) == built
        ]
        latest = max(copies, key=lambda receipt: receipt.created_at, default=None)
        return Version(self.folder(asset, partition) / latest.key, latest) if latest else None

    def as_built(self, asset: str, partition: str, key: str) -> str:
        """The key that a version had before any child was taken out of it."""
        with suppress(DamagedError):
            if receipt := self.receipt(asset, partition, key):
                return self._built_as(receipt)
        return key

    def _built_as(self, receipt: Receipt) -> str:
        basis = receipt.basis
        if basis.redacted_from is None:
            return receipt.key
        # Without `built_as`, each copy names only the one before it.
        return receipt.built_as or self.as_built(basis.asset, basis.partition, basis.redacted_from)

    def _receipts(self, asset: str, partition: str, *, gone_too: bool) -> Iterator[Receipt]:
        gone = self.erased_path(asset, partition, "*").parent.glob("*.json") if gone_too else ()
        for path in [*self.folder(asset, partition).glob(f"*/{RECEIPT}"), *gone]:
            with suppress(DamagedError):
                yield Receipt.read(path)

    def last_published(self, asset: str, partition: str) -> Version | None:
        return self.surviving(asset, partition, self.pointer(asset, partition).published)

    def pointer(self, asset: str, partition: str) -> Pointer:
        """A damaged pointer is worked out again from the receipts."""
        try:
            return Pointer.read(self.folder(asset, partition) / POINTER)
        except FileNotFoundError:
            return Pointer()
        except DamagedError:
            log = self._publications_by_receipts(asset, partition)
        left: list[Version] = []
        for entry in log:
            with suppress(DamagedError):
                left += filter(None, [self.surviving(asset, partition, entry.key)])
        previous, published = [None, None, *(version.key for version in left)][-2:]
        return Pointer(published=published, previous=previous, log=log)

    def _publications_by_receipts(self, asset: str, partition: str) -> tuple[Publication, ...]:
        built = [
            Publication(at=receipt.created_at, key=receipt.key)
            for receipt in self._receipts(asset, partition, gone_too=True)
            if receipt.outcome is Outcome.PUBLISHED and not receipt.basis.redacted_from
        ]
        return tuple(sorted(set(built), key=lambda entry: entry.at))

    def publications(self, asset: str, partition: str) -> tuple[Publication, ...]:
        """Each change of the published version."""
        pointer = self.pointer(asset, partition)
        if pointer.log:
            return pointer.log
        log = self._publications_by_receipts(asset, partition)
        if not pointer.published:
            return log
        written = (self.folder(asset, partition) / POINTER).stat().st_mtime
        key = self.as_built(asset, partition, pointer.published)
        return older.with_last_publication(log, key, datetime.fromtimestamp(written, UTC))

    def update_pointer(self, asset: str, partition: str, **changes: Any) -> None:
        with self.lock():
            pointer = self.pointer(asset, partition)
            if (changed := pointer.model_copy(update=changes)) != pointer:
                log = changed.log or self.publications(asset, partition)
                path = self.folder(asset, partition) / POINTER
                changed.model_copy(update={"log": log}).write(path)

    def partitions(self, asset: str = "*") -> list[tuple[str, str]]:
        """Each asset and partition that has a pointer."""
        paths = glob(f"{asset}/*/{POINTER}", root_dir=self.root / "versions")  # noqa: PTH207
        return sorted((path.split("/")[0], path.split("/")[1]) for path in paths)

    def mend_pointers(self) -> None:
        with self.lock():
            for place in self.partitions():
                path = self.folder(*place) / POINTER
                try:
                    Pointer.read(path)
                except DamagedError:
                    self.pointer(*place).write(path)
                    self.record("replaced", f"Mended the damaged {path.relative_to(self.root)}.")

    def add(self, staged: Path, receipt: Receipt) -> Version:
        """Seal a staged folder with its receipt and rename it into place."""
        receipt.write(staged / RECEIPT)
        place = receipt.basis.asset, receipt.basis.partition
        target = self.folder(*place) / receipt.key
        with self.lock():
            # From here on a receipt no longer shows that its version was published.
            self.update_pointer(*place, log=self.publications(*place))
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists():
                self._discard(target)
                if not receipt.basis.redacted_from:
                    name = target.relative_to(self.root)
                    self.record("replaced", f"Built the damaged {name} anew.")
            staged.rename(target)
            flush(target.parent)
            self.erased_path(*place, receipt.key).unlink(missing_ok=True)
        return Version(target, receipt)

    def point_at(self, version: Version) -> None:
        """Make a version the last published. A rejected one leaves the last good one in place."""
        asset, partition = version.receipt.basis.asset, version.receipt.basis.partition
        changes: dict[str, Any] = {"crashed": None, "crash_reason": ""}
        with self.lock():
            last = self.pointer(asset, partition).published
            if version.receipt.outcome is Outcome.PUBLISHED:
                changes["log"] = self._logged(asset, partition, self.as_built(*version.address))
                if last != version.key:
                    changes |= {"published": version.key, "previous": last}
            self.update_pointer(asset, partition, **changes)

    def note_no_result(self, asset: str, partition: str) -> None:
        """Log that a partition's last published version no longer stands."""
        with self.lock():
            if self.pointer(asset, partition).published:
                self.update_pointer(asset, partition, log=self._logged(asset, partition, None))

    def _logged(self, asset: str, partition: str, key: str | None) -> tuple[Publication, ...]:
        log = self.publications(asset, partition)
        return log if log and log[-1].key == key else (*log, Publication(at=now(), key=key))

    def remove(self, folder: Path, successor: str | None = None) -> None:
        """Delete a version, and let its pointer name its successor or nothing."""
        asset, partition, key = folder.parts[-3:]
        with self.lock():
            pointer = self.pointer(asset, partition).replacing(key, successor)
            self.update_pointer(asset, partition, **dict(pointer))
            self._discard(folder)

    def _discard(self, folder: Path) -> None:
        """It leaves by rename, so no half-deleted version is ever seen."""
        discarded = self.root / "scratch" / f"discarded@{uuid.uuid4().hex}"
        discarded.parent.mkdir(exist_ok=True)
        folder.rename(discarded)
        shutil.rmtree(discarded, ignore_errors=True)

    def erased_path(self, asset: str, partition: str, key: str) -> Path:
        return self.root / "erased" / asset / partition / f"{key}.json"

    def erase(self, version: Version, successor: Version) -> None:
        """Put a redacted copy in a version's place, and keep its receipt, marked erased."""
        erased = version.receipt.model_copy(update={"erased_at": now()})
        erased.write(self.erased_path(*version.address))
        self.remove(version.folder, successor.key)

    def prune(self, folder: Path) -> None:
        """Delete a version's data and keep its receipt, marked pruned."""
        with suppress(DamagedError):
            version = Version.open(folder)
            pruned = version.receipt.model_copy(update={"pruned_at": now()})
            pruned.write(self.erased_path(*version.address))
        self.remove(folder)

    def receipt(self, asset: str, partition: str, key: str) -> Receipt | None:
        """A version's receipt, which outlives its data."""
        if version := self.version(asset, partition, key):
            return version.receipt
        erased = self.erased_path(asset, partition, key)
        return Receipt.read(erased) if erased.exists() else None

    def pin_path(self, kind: PinKind, name: str) -> Path:
        return self.root / "pins" / kind / f"{name}.json"

    def pins(self) -> list[Pin]:
        return [Pin.read(path) for path in sorted(self.root.glob("pins/*/*.json"))]

    def save_pin(self, pin: Pin) -> None:
        pin.write(self.pin_path(pin.kind, pin.name))

    def may_be_pinned(self, asset: str, partition: str) -> bool:
        try:
            return any(slot(asset, partition) in pin.versions for pin in self.pins())
        except DamagedError:
            return True

    def record(self, action: str, detail: str, **particulars: Any) -> None:
        event = Event(at=now(), action=action, detail=detail, **particulars)
        event.write(self.root / "trail" / f"{event.at:%Y%m%dT%H%M%S%f}-{action}.json")

    def trail(self, action: str = "*", *, intact_only: bool = False) -> list[Event]:
        events = []
        for path in sorted(self.root.glob(f"trail/*-{action}.json")):
            with suppress(*[DamagedError] * intact_only):
                events.append(Event.read(path))
        return events
