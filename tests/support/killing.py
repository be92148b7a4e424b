"""Runs in a process of their own, which can be killed at an exact point."""

import multiprocessing
import os
import signal
import sys

from support.workspaces import Site

_CHANGES = {"os.rename", "os.mkdir", "os.remove", "os.rmdir", "open", "sqlite3.connect"}


def _run(root, assets, fatal, counter):
    def count(event, arguments):
        reading = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
        path = str(arguments[0]) if event in _CHANGES and not reading else ""
        if path.startswith(f"{root}/store") and "/locks" not in path:
            kind = "dagster" if "/store/dagster" in path else "store"
            counter[kind].value += 1
            if (kind, counter[kind].value) == fatal:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    Site(root).run(*assets)


def run_apart(site, assets, fatal=None):
    """Die just before the nth change to the store or to Dagster's files: fatal = (kind, n).

    Gives the exit code, and the number of changes of each kind.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["rt_platform.assets.wiring.launching", "great_expectations"])
    counter = {kind: context.RawValue("i", 0) for kind in ("store", "dagster")}
    process = context.Process(target=_run, args=(site.root, assets, fatal, counter))
    process.start()
    process.join()
    return process.exitcode, {kind: value.value for kind, value in counter.items()}
