"""Kills, full disks, cancellations and rivals cost time and nothing else."""

import random
import shutil
import signal
import subprocess

import pytest

from rt_platform.engine.audit.verifying import verify
from support.daemon import COMMAND, eventually, samplers_of
from support.killing import run_apart
from support.terms import child, export, files_that_mention
from support.workspaces import Site

ASSETS = ("fit_t1b", "live_bands")
TABLES = ("responses", "live_bands", "fit_t1b", "fit_t1b.persons")
SELECTION = [part for asset in ASSETS for part in ("--select", asset)]


def tables(site):
    return [site.command("export", table).stdout for table in TABLES]


def fresh(root):
    site = Site.empty(root)
    site.deliver("responses/2025-T3/north.csv", export())
    return site


@pytest.fixture(scope="module")
def undisturbed(built_once):
    return Site(built_once("undisturbed", lambda root: fresh(root).run(*ASSETS)))


def assert_recovers(site, expected, *, half_erased=False):
    if half_erased:  # the command rightly fails until the next run has finished the erasure
        assert verify(site.workspace.store) == []
    else:
        assert site.command("verify").exit_code == 0
    site.run(*ASSETS)
    assert tables(site) == tables(expected)
    assert site.command("verify").exit_code == 0
    assert list(site.root.glob("store/scratch/*")) == []


def kill_points(changes, store, dagster):
    rng = random.Random(2025)
    wanted = {"store": store, "dagster": dagster}
    return [(k, n) for k in wanted for n in rng.sample(range(1, changes[k] - 1), wanted[k])]


@pytest.mark.long
def test_a_first_run_killed_at_any_point_ends_as_an_undisturbed_one(undisturbed, tmp_path):
    _, changes = run_apart(fresh(tmp_path / "counted"), ASSETS)

    for point in kill_points(changes, store=11, dagster=4):
        site = fresh(tmp_path / "{}-{}".format(*point))
        assert run_apart(site, ASSETS, point)[0] == -signal.SIGKILL, point
        assert_recovers(site, undisturbed)


@pytest.mark.long
def test_an_erasure_killed_at_any_point_is_finished_by_the_next_run(undisturbed, tmp_path):
    def withdrawing(name):
        site = Site.copy_of(undisturbed.root, tmp_path / name)
        site.deliver("withdrawn/list.csv", f"student_id\n{child(7)}\n")
        return site

    expected = withdrawing("counted")
    _, changes = run_apart(expected, ["responses"])
    expected.run(*ASSETS)

    for point in kill_points(changes, store=7, dagster=0):
        site = withdrawing(f"store-{point[1]}")
        assert run_apart(site, ["responses"], point)[0] == -signal.SIGKILL, point
        assert child(7) not in site.command("export", "responses", "--stale-ok").stdout
        assert_recovers(site, expected, half_erased=True)
        assert files_that_mention(site.root / "store", child(7)) == []


@pytest.mark.parametrize(
    "stop",
    [signal.SIGINT, pytest.param(signal.SIGKILL, marks=pytest.mark.long)],
    ids=["cancelled", "killed"],
)
def test_a_run_stopped_in_mid_fit_leaves_no_sampler(undisturbed, tmp_path, stop):
    site = fresh(tmp_path)
    site.change_policy("sampler.draws", 1_000_000)
    command = [*COMMAND, "run", "-w", site.root, *SELECTION]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as run:
        eventually(lambda: samplers_of(site), pause_sec=0.2)
        run.send_signal(stop)
        assert "Traceback" not in run.communicate(timeout=300)[1]

    assert run.returncode != 0
    eventually(lambda: not samplers_of(site), patience_sec=20)
    site.set_policy({})
    assert_recovers(site, undisturbed)


@pytest.mark.long
def test_two_runs_at_once_build_each_version_once(undisturbed, tmp_path):
    site = fresh(tmp_path)
    command = [*COMMAND, "run", "-w", site.root, *SELECTION]

    runs = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    output = "".join(run.communicate(timeout=600)[1] for run in runs)

    assert [run.returncode for run in runs] == [0, 0], output
    assert output.count("Building fit_t1b") == output.count("Building responses") == 1
    assert_recovers(site, undisturbed)


@pytest.fixture
def small_disk(tmp_path):
    """A file system of 16 MB."""
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", tmp_path]).returncode:
        pytest.skip("mounting a small disk needs root")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


@pytest.mark.long
@pytest.mark.parametrize("free_kb", [0, 150, 1500, 4000])
def test_a_full_disk_gives_a_message_and_loses_nothing(undisturbed, small_disk, free_kb):
    site = fresh(small_disk / "site")
    filler = small_disk / "filler"
    filler.write_bytes(bytes(shutil.disk_usage(small_disk).free - free_kb * 1024))

    run = subprocess.run(
        [*COMMAND, "run", "-w", site.root, *SELECTION], capture_output=True, text=True
    )

    assert run.returncode == 1, run.stderr
    assert "Traceback" not in run.stderr
    assert "space" in run.stderr
    filler.unlink()
    assert_recovers(site, undisturbed)
