"""Reading and writing the two copies of the register of withdrawals."""

import logging
from pathlib import Path

from rt_platform.base.store.register import REGISTER, Register
from rt_platform.errors import DamagedError
from rt_platform.workspace import Workspace

REFUSED = ""  # in place of a list's name: the row was a near miss, and binds only while listed

log = logging.getLogger(__name__)


def _paths(workspace: Workspace) -> list[Path]:
    """A copy lies outside the store, so that a store restored from a backup forgets nobody."""
    return [workspace.store.root / REGISTER, workspace.restricted / REGISTER]


def _copy_at(path: Path) -> Register | None:
    try:
        return Register.read(path)
    except (FileNotFoundError, DamagedError):
        return None


def read_register(workspace: Workspace) -> Register:
    """The later of its two copies."""
    paths = [path for path in _paths(workspace) if path.exists()]
    copies = [copy for path in paths if (copy := _copy_at(path))]
    if paths and not copies:
        raise DamagedError(
            f"{paths[0]} is damaged, so who has withdrawn is not known. Restore it from a backup. "
            "Or put every withdrawal list back in the inbox, and delete it."
        )
    alike = (copy for copy in copies if copy.salt == copies[0].salt)
    return max(alike, key=lambda copy: copy.revision or 0, default=None) or Register()


def write_register(workspace: Workspace, register: Register) -> None:
    """Hold the store's lock from reading the register until this returns."""
    paths = _paths(workspace)
    if register.revision is not None and any(_copy_at(path) != register for path in paths):
        n_new = len({*register.hashes}.difference(read_register(workspace).hashes))
        workspace.prepare_restricted()
        for path in paths:
            register.model_copy(update={"revision": register.revision + 1}).write(path)
        if n_new:
            log.warning("Withdrew %d %s.", n_new, "child" if n_new == 1 else "children")
