"""Times one `rt-platform run` from outside, and splits it by the asset being built."""

import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil

POLL_SEC = 0.1


def _usage(process: psutil.Process) -> tuple[float, float]:
    """CPU-seconds so far, and resident GiB now, of a process and its samplers together."""
    cpu_sec = resident = 0.0
    for member in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            cpu_sec += sum(member.cpu_times()[:4])
            resident += member.memory_info().rss / 2**30
    return cpu_sec, resident


def _stage_after(progress: str, stage: str) -> str:
    """Scoring is set apart from its fit, since it alone grows with the cohort."""
    if progress.startswith("Building "):
        return progress.split()[1]
    return f"{stage} scoring" if progress.startswith("Scored 0 ") else stage


def measure_run(workspace: Path, *assets: str) -> pd.DataFrame:
    """By asset, over all its partitions: wall seconds, CPU-seconds and peak memory."""
    command = [sys.executable, "-m", "rt_platform", "run", "-w", str(workspace)]
    command += [part for asset in assets for part in ("--select", asset)]
    run = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    lines: queue.Queue[str] = queue.Queue()
    threading.Thread(target=lambda: [lines.put(line) for line in run.stderr], daemon=True).start()
    stage, samples, said = "start-up", [], []
    while run.poll() is None:
        samples.append((stage, time.monotonic(), *_usage(run)))
        with suppress(queue.Empty):
            said.append(lines.get(timeout=POLL_SEC))
            stage = _stage_after(said[-1], stage)
    if run.returncode:
        raise SystemExit("".join([*said[-20:], *lines.queue]))
    usage = pd.DataFrame(samples, columns=["stage", "wall_sec", "cpu_sec", "peak_gib"])
    usage[["wall_sec", "cpu_sec"]] = usage[["wall_sec", "cpu_sec"]].cummax().diff()
    totals = {"wall_sec": "sum", "cpu_sec": "sum", "peak_gib": "max"}
    stages = usage.groupby("stage", sort=False).agg(totals)
    stages.loc["all"] = stages.agg(totals)
    return stages.round(2)
