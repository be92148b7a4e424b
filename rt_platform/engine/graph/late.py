"""Which of a closed term's files are late, and which late files have since been archived."""

from contextlib import suppress
from dataclasses import dataclass

from rt_platform.base.inputs.inbox import Inbox, SourceFile
from rt_platform.base.policy.decisions import is_in
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.partition import Partition
from rt_platform.base.store.hashing import remembered_hash
from rt_platform.base.store.receipt import Basis, Source
from rt_platform.base.store.version import Version
from rt_platform.engine.graph.consent import Withdrawals
from rt_platform.engine.graph.periods import ROOT_ASSET, Periods
from rt_platform.errors import DamagedError


def absent(inbox: Inbox, folder: str, basis: Basis, policy: Policy) -> tuple[Source, ...]:
    """A version's files that are not set aside, nor in the inbox under any name."""
    files = inbox.files(folder, basis.partition)
    names = {file.name for file in files} | policy.responses.files_set_aside.keys()
    hashes = {remembered_hash(file.path) for file in files}
    return tuple(s for s in basis.sources if s.name not in names and s.sha256 not in hashes)


def as_used(version: Version) -> Version:
    """A held file's rows are an earlier delivery's, so whatever is there is a replacement."""
    receipt = version.receipt
    sources = tuple(
        Source(name=one.name, sha256="") if one.name in receipt.held else one
        for one in receipt.basis.sources
    )
    basis = receipt.basis.model_copy(update={"sources": sources})
    return Version(version.folder, receipt.model_copy(update={"basis": basis}))


@dataclass(frozen=True)
class ClosedTerm:
    periods: Periods
    term: Partition
    issued: Version | None  # its pinned responses
    withdrawals: Withdrawals

    def late_files(self) -> tuple[SourceFile, ...]:
        files = self.periods.workspace.inbox.files(ROOT_ASSET, self.term.key)
        known = self._taken_in_whole(self.issued) if self.issued and files else set()
        late = (file for file in files if remembered_hash(file.path) not in known)
        return tuple(sorted(late, key=lambda file: file.name))  # as a basis lists them

    def last_issued(self, asset: str) -> Version | None:
        """A late asset's last published version, if it still stands under the term's closure."""
        store, closure = self.periods.workspace.store, self.periods.closure(self.term)
        log = store.publications(asset, self.term.key)
        with suppress(DamagedError):
            if closure and log and log[-1].key and log[-1].at >= closure.made_at:
                return store.last_published(asset, self.term.key)
        return None

    def archived(self, asset: str) -> tuple[Source, ...]:
        """The late files that have left the inbox, as the term's own have. Their children stay."""
        last, inbox = self.last_issued(asset), self.periods.workspace.inbox
        then = self.periods.policy_for(self.term)
        if last and self.issued and absent(inbox, ROOT_ASSET, self.issued.receipt.basis, then):
            return absent(inbox, ROOT_ASSET, last.receipt.basis, self.periods.policy)
        return ()

    def in_use(self, asset: str) -> set[Source]:
        """The late files that were sound when last judged. A newcomer cannot displace them."""
        last = self.last_issued(asset)
        return {*as_used(last).receipt.basis.sources} if last else set()

    def _taken_in_whole(self, issued: Version) -> set[str]:
        """The hashes of the term's own files, but for those with children who may now be late."""
        then, today = self.periods.policy_for(self.term), self.periods.policy
        released = [one for one in then.responses.set_aside if one not in today.responses.set_aside]
        unused = then.responses.files_set_aside.keys() - today.responses.files_set_aside.keys()
        is_back = self.withdrawals.register.reinstated_at and issued.receipt.basis.withdrawals
        skips = {
            "withdrawn": is_back,
            "set_aside": any(not one.file or one.parts for one in released),
        }
        for skip in filter(skips.get, skips):
            left_out = issued.read(ROOT_ASSET, ["source_file"], {"skipped_as": [skip]})
            unused.update(left_out["source_file"].unique().to_pylist())
        return {
            source.sha256
            for source in issued.receipt.basis.sources
            if not any(is_in(part, source.name) for part in unused)
        }
