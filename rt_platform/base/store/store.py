"""Where versions, pointers, pins and locks lie, and the atomic steps that change them."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from rt_platform.base.store.pins import Pin, PinKind
from rt_platform.base.store.receipt import Outcome, Receipt
from rt_platform.base.store.records import Record, flush, now
from rt_platform.base.store.trail import Event
from rt_platform.base.store.version import RECEIPT, Version

POINTER = "pointer.json"


class Pointer(Record):
    """One asset partition's last two published versions, and its last attempt if that crashed."""

    published: str | None = None
    previous: str | None = None
    crashed: str | None = None
    crash_reason: str = ""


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
        return self.root / "versions" / asset / partition

    def version_folders(self) -> list[Path]:
        return sorted(path for path in self.root.glob("versions/*/*/*") if path.is_dir())

    def version(self, asset: str, partition: str, key: str | None) -> Version | None:
        folder = self.folder(asset, partition) / str(key)
        return Version.open(folder) if folder.is_dir() else None

    def last_published(self, asset: str, partition: str) -> Version | None:
        return self.version(asset, partition, self.pointer(asset, partition).published)

    def pointer(self, asset: str, partition: str) -> Pointer:
        path = self.folder(asset, partition) / POINTER
        return Pointer.read(path) if path.exists() else Pointer()

    def update_pointer(self, asset: str, partition: str, **changes: str | None) -> None:
        with self.lock():
            pointer = self.pointer(asset, partition)
            if (changed := pointer.model_copy(update=changes)) != pointer:
                changed.write(self.folder(asset, partition) / POINTER)

    def add(self, staged: Path, receipt: Receipt) -> Version:
        """Seal a staged folder with its receipt and rename it into place."""
        receipt.write(staged / RECEIPT)
        target = self.folder(receipt.basis.asset, receipt.basis.partition) / receipt.key
        with self.lock():
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists():
                self.remove(target)
                self.record("replaced", f"Built the damaged {target.relative_to(self.root)} anew.")
            staged.rename(target)
            flush(target.parent)
        return Version(target, receipt)

    def point_at(self, version: Version) -> None:
        """Make a version the last published. A rejected one leaves the last good one in place."""
        asset, partition = version.receipt.basis.asset, version.receipt.basis.partition
        changes: dict[str, str | None] = {"crashed": None, "crash_reason": ""}
        with self.lock():
            last = self.pointer(asset, partition).published
            if version.receipt.outcome is Outcome.PUBLISHED and last != version.key:
                changes |= {"published": version.key, "previous": last}
            self.update_pointer(asset, partition, **changes)

    def remove(self, folder: Path) -> None:
        """Delete a version. It leaves by rename, so no half-deleted version is ever seen."""
        asset, partition, key = folder.parts[-3:]
        discarded = self.root / "scratch" / f"discarded@{uuid.uuid4().hex}"
        discarded.parent.mkdir(exist_ok=True)
        with self.lock():
            pointer = self.pointer(asset, partition).model_dump()
            self.update_pointer(asset, partition, **{f: None for f in pointer if pointer[f] == key})
            folder.rename(discarded)
        shutil.rmtree(discarded, ignore_errors=True)

    def erased_path(self, asset: str, partition: str, key: str) -> Path:
        return self.root / "erased" / asset / partition / f"{key}.json"

    def erase(self, version: Version) -> None:
        """Delete a version's data and keep its receipt, marked erased."""
        basis = version.receipt.basis
        erased = version.receipt.model_copy(update={"erased_at": now()})
        erased.write(self.erased_path(basis.asset, basis.partition, version.key))
        self.remove(version.folder)

    def receipt(self, asset: str, partition: str, key: str) -> Receipt | None:
        """A version's receipt, which outlives an erasure."""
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

    def record(self, action: str, detail: str) -> None:
        event = Event(at=now(), action=action, detail=detail)
        event.write(self.root / "trail" / f"{event.at:%Y%m%dT%H%M%S%f}-{action}.json")

    def trail(self) -> list[Event]:
        return [Event.read(path) for path in sorted(self.root.glob("trail/*.json"))]
