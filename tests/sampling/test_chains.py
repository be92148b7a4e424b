"""Each test starts a fit in a process of its own, by default an endless one, and upsets it."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from rt_platform.sampling.program import compiled
from support.sampling import TOY

FIT = """
import logging, pathlib, sys
from rt_platform.sampling.fit import fit
from support.sampling import sampler_policy, toy_problem
logging.basicConfig(level="INFO")
{before}
fit(toy_problem(), sampler_policy({settings}), pathlib.Path(sys.argv[1]))
"""


def alive(processes):
    living = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            living += [process] * (process.status() != psutil.STATUS_ZOMBIE)
    return living


def eventually(condition):
    for _ in range(600):
        if outcome := condition():
            return outcome
        time.sleep(0.1)
    pytest.fail("waited a minute in vain")


@contextmanager
def separate_fit(scratch, before="", settings="warmup=10**9"):
    compiled(TOY)
    script = FIT.format(before=before, settings=settings)
    command, tests = [sys.executable, "-c", script, scratch], Path(__file__).parents[1]
    with subprocess.Popen(command, cwd=tests, stderr=subprocess.PIPE, text=True) as parent:
        try:
            yield parent
        finally:
            parent.kill()


def samplers(parent, scratch):
    eventually(lambda: list(scratch.rglob("*.csv")))
    return eventually(psutil.Process(parent.pid).children)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_sampler_outlives_its_run(tmp_path, ending):
    # A background job ignores SIGINT, and an earlier Dagster run copies that to SIGTERM.
    as_in_a_terminal = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGTERM, signal.SIG_DFL)
"""
    with separate_fit(tmp_path, as_in_a_terminal) as parent:
        running = samplers(parent, tmp_path)
        parent.send_signal(ending)
        parent.wait(60)
        eventually(lambda: not alive(running))


def test_an_exception_in_the_main_thread_ends_the_samplers_though_the_process_lives(tmp_path):
    """This is how Dagster cancels a step."""
    before = """
import signal, time
class Cancelled(BaseException): ...
def cancel(*_): raise Cancelled
signal.signal(signal.SIGUSR1, cancel)
sys.excepthook = lambda *_: (print("cancelled", file=sys.stderr, flush=True), time.sleep(600))
"""
    with separate_fit(tmp_path, before) as parent:
        samplers(parent, tmp_path)
        parent.send_signal(signal.SIGUSR1)
        assert "cancelled\n" in iter(parent.stderr.readline, "")
        assert not psutil.Process(parent.pid).children()
        assert not list(tmp_path.iterdir())


def test_a_crashed_chain_is_an_error_that_ends_the_other_chains(tmp_path):
    with separate_fit(tmp_path) as parent:
        running = samplers(parent, tmp_path)
        running[0].kill()
        assert "SamplerError" in parent.communicate(timeout=60)[1]
        assert not alive(running)


def test_a_long_fit_reports_its_progress(tmp_path):
    before = "from rt_platform.sampling import chains; chains.PROGRESS_EVERY_SEC = 0.2"
    with separate_fit(tmp_path, before, settings="draws=10**9") as parent:
        assert any("of 4000000000 draws" in line for line in iter(parent.stderr.readline, ""))


def test_output_cut_short_as_by_a_full_disk_is_an_error_and_not_a_failed_fit(tmp_path):
    """The samplers inherit the ignored signal, so their writes fail silently, as on a full disk."""
    before = """
import functools, resource, subprocess
resource.setrlimit(resource.RLIMIT_FSIZE, (80_000, 80_000))
subprocess.Popen.__init__ = functools.partialmethod(
    subprocess.Popen.__init__, restore_signals=False
)
"""
    with separate_fit(tmp_path, before, settings="") as parent:
        assert "SamplerError" in parent.communicate(timeout=60)[1]
