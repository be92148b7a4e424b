"""Tells the policy's webhook what needs a person. Only names of our own leave the machine.

A notice waits in the store until the webhook has taken it, and none is sent twice in a day.
"""

import json
import logging
import os
import time
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from rt_platform.base.policy.operations import Calendar
from rt_platform.base.store.hashing import digest
from rt_platform.base.store.records import write_durably
from rt_platform.engine.graph.periods import Periods
from rt_platform.errors import PlatformError, PolicyError
from rt_platform.workspace import Workspace

TIMEOUT_SEC = 10
PAUSES_SEC = (0, 1, 3)  # before each try
RESEND_AFTER_SEC = 300
KEPT_FOR = timedelta(days=7)
_NOT_TAKEN = "The webhook did not take a notice (%s). It will be sent again."

log = logging.getLogger(__name__)


def _folder(workspace: Workspace) -> Path:
    return workspace.store.root / "notices"


def last_good_calendar(workspace: Workspace) -> Calendar:
    """The policy's calendar, remembered so that a broken policy can still be told of."""
    path = _folder(workspace) / "calendar.json"
    remembered = path.read_bytes() if path.exists() else b"{}"
    try:
        calendar = workspace.read_policy().calendar
    except PolicyError:
        return Calendar.model_validate_json(remembered)
    if (text := calendar.model_dump_json(exclude_defaults=True).encode()) != remembered:
        workspace.store.prepare()
        write_durably(path, text)
    return calendar


def notify_failure(
    workspace: Workspace, run_id: str, job: str, partition: str | None, assets: Iterable[str]
) -> None:
    failed, where = sorted(assets), f" for {partition}" if partition else ""
    details = {"run_id": run_id, "job": job, "partition": partition, "failed_assets": failed}
    _notify(workspace, "failed", f"{', '.join(failed) or job} failed{where}.", **details)


def notify_overdue(periods: Periods) -> None:
    for term in periods.overdue():
        _notify(periods.workspace, "overdue", f"{term} is overdue.", partition=term)


def notify_stopped(workspace: Workspace, error: PlatformError) -> None:
    """For a fault that keeps every run from starting. Its message may quote a file, so it stays."""
    cause = "policy.toml is broken" if isinstance(error, PolicyError) else "the workspace is faulty"
    _notify(workspace, "stopped", f"nothing is being built, because {cause}. `run` says how.")


def _notify(workspace: Workspace, kind: str, text: str, **details: Any) -> None:
    if not last_good_calendar(workspace).webhook:
        return
    about = {"text": f"rt-platform: {text}", "kind": kind, "workspace": workspace.root.name}
    notice = {
        **about,
        "run_id": None,
        "job": None,
        "partition": None,
        "failed_assets": [],
        **details,
    }
    path = _folder(workspace) / f"{datetime.now(UTC):%F}-{digest(notice)}.waiting"
    with workspace.store.lock("notices"):
        if not path.exists() and not path.with_suffix(".sent").exists():
            write_durably(path, json.dumps(notice).encode())
            _send(workspace, path)


def resend_waiting(workspace: Workspace) -> None:
    """Try again what the webhook has not taken, for up to a week."""
    oldest = f"{datetime.now(UTC) - KEPT_FOR:%F}"
    with workspace.store.lock("notices"):
        for path in _folder(workspace).glob("[0-9]*"):
            if path.name < oldest:
                path.unlink()
        # The longest untried goes first, so that none is held up by one that is always refused.
        for path in sorted(_folder(workspace).glob("*.waiting"), key=os.path.getmtime):
            is_due = time.time() - path.stat().st_mtime > RESEND_AFTER_SEC
            if is_due and not _send(workspace, path):
                return


def _send(workspace: Workspace, path: Path) -> bool:
    """Whether the webhook answered, and so may be tried with another notice."""
    import requests

    url, quiet = last_good_calendar(workspace).webhook, _folder(workspace) / "quiet-until"
    if not url or (quiet.exists() and time.time() < float(quiet.read_bytes())):
        return False
    notice, asked = json.loads(path.read_bytes()), 0.0
    path.touch()
    for pause in PAUSES_SEC:
        time.sleep(max(pause, asked))
        try:
            # A redirect turns the POST into a GET, and a sign-in page answers that with 200.
            reply = requests.post(url, json=notice, timeout=TIMEOUT_SEC, allow_redirects=False)
        except requests.RequestException as error:
            log.warning(_NOT_TAKEN, type(error).__name__)  # its text would quote the secret URL
            return False
        if reply.status_code // 100 == 2:
            path.rename(path.with_suffix(".sent"))
            return True
        if asked := _seconds_asked(reply.headers.get("Retry-After")):
            write_durably(quiet, str(time.time() + asked).encode())
        if asked > TIMEOUT_SEC or (reply.status_code < 500 and reply.status_code != 429):
            break
    log.warning(_NOT_TAKEN, f"status {reply.status_code}")
    return True


def _seconds_asked(retry_after: str | None) -> float:
    """The header holds seconds or a date. No more than a day is granted."""
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    try:
        return min(Retry().parse_retry_after(retry_after or "0"), 86_400)
    except InvalidHeader:
        return 0
