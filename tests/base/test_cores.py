import signal
import subprocess
import sys

import pytest

from rt_platform.base.cores import cores

# Each result is larger than a pipe holds, so a worker waits for a reader that has gone.
KILLED_RUN = """
import os, signal, psutil
from rt_platform.base.cores import apart

for _ in apart(bytes, [1_000_000] * 1000):
    print(*(child.pid for child in psutil.Process().children()), flush=True)
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.skipif(cores() == 1, reason="one core starts no other process")
def test_workers_end_when_their_run_is_killed():
    with subprocess.Popen([sys.executable, "-c", KILLED_RUN], stdout=subprocess.PIPE) as run:
        workers = [int(pid) for pid in run.stdout.readline().split()]
        try:
            run.communicate(timeout=60)  # The output ends only when every worker has gone.
        except subprocess.TimeoutExpired:
            subprocess.run(["kill", "-9", *map(str, workers)], check=False)
            raise
    assert workers
    assert run.returncode == -signal.SIGKILL
