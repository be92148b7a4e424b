"""A folder with a policy, an inbox, a store, and the pages and files made from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

from rt_platform.base.inputs.inbox import FOLDERS, Inbox
from rt_platform.base.naming.hiding import hiding
from rt_platform.base.policy.decisions import Acceptance, SetAside
from rt_platform.base.policy.loading import load_policy, parse_policy
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.operations import AcceptedLoss
from rt_platform.base.policy.template import render_policy
from rt_platform.base.store.store import Store
from rt_platform.errors import PlatformError

_Entry = TypeVar("_Entry", SetAside, Acceptance, AcceptedLoss)


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def open(cls, root: Path) -> Self:
        workspace = cls(root.expanduser().resolve())
        if not workspace.policy_path.is_file():
            raise PlatformError(
                f"{workspace.root} is not a workspace: it has no policy.toml. "
                "Name one with -w, or make one with `rt-platform init DIR`."
            )
        return workspace

    @classmethod
    def create(cls, root: Path, overrides: Mapping[str, Any] | None = None) -> Self:
        workspace = cls(root.expanduser().resolve())
        if workspace.policy_path.exists():
            raise PlatformError(f"{workspace.root} is already a workspace. Choose another folder.")
        for folder in FOLDERS:
            (workspace.inbox.root / folder).mkdir(parents=True, exist_ok=True)
        workspace.reports.mkdir(exist_ok=True)
        workspace.store.prepare()
        workspace.prepare_restricted()
        policy = parse_policy(overrides or {})
        workspace.policy_path.write_text(render_policy(policy), encoding="utf-8")
        return workspace

    @property
    def policy_path(self) -> Path:
        return self.root / "policy.toml"

    @property
    def inbox(self) -> Inbox:
        return Inbox(self.root / "inbox", partial(hiding, self.store, self.policy_path))

    @property
    def store(self) -> Store:
        return Store(self.root / "store")

    @property
    def reports(self) -> Path:
        return self.root / "reports"

    @property
    def restricted(self) -> Path:
        """For whatever has ids or exact counts. Write there after `prepare_restricted`."""
        return self.root / "restricted"

    def prepare_restricted(self) -> Path:
        """Make restricted/ readable by its owner alone, also after a copy that lost the mode."""
        self.restricted.mkdir(mode=0o700, exist_ok=True)
        self.restricted.chmod(0o700)
        return self.restricted

    @property
    def suites(self) -> Path:
        return self.root / "expectations"

    def read_policy(self) -> Policy:
        """Its entries name files as they are shown, since receipts and pins keep them."""
        policy, inbox = load_policy(self.policy_path), self.inbox
        responses, redelivery = policy.responses, policy.redelivery
        update = {
            "responses": responses.model_copy(
                update={
                    "set_aside": _as_shown(responses.set_aside, inbox),
                    "accepted": _as_shown(responses.accepted, inbox),
                }
            ),
            "redelivery": redelivery.model_copy(
                update={"accepted": _as_shown(redelivery.accepted, inbox)}
            ),
        }
        return policy.model_copy(update=update)


def _as_shown(entries: list[_Entry], inbox: Inbox) -> list[_Entry]:
    return [e.model_copy(update={"file": inbox.hide(e.file)}) if e.file else e for e in entries]
