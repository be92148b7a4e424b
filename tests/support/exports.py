"""Exports in a process of their own, which meet a mishap at an exact point."""

import errno
import itertools
import multiprocessing
import os
import signal
import sys

from support.direct import Direct

KILLED, FULL = "killed", "full"


def _export(root, arguments, mishap, point):
    site, changes = Direct(root), itertools.count()

    def strike(event, details):
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        path = str(details[0]) if writes or event == "os.rename" else ""
        if not ("drafts" in path or "/trail/" in path):
            return
        number = next(changes)
        if mishap == FULL and number >= point:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if mishap == KILLED and number == point:
            os.kill(os.getpid(), signal.SIGKILL)
        if number == point:
            site.withdraw(mishap, name=f"{mishap[-2:]}.csv")

    sys.addaudithook(strike)
    sys.exit(site.command("export", *arguments).exit_code)


def export_apart(site, *arguments, at):
    """`at` is (mishap, n): before its nth write or rename the export is KILLED, the disk is FULL
    for good, or the child with that id withdraws. Gives the exit code.
    """
    context = multiprocessing.get_context("fork")  # any other would import everything again
    process = context.Process(target=_export, args=(site.root, arguments, *at))
    process.start()
    process.join()
    return process.exitcode
