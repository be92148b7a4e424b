import gc
import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from rt_platform.base.process import reuse_freed_memory

# As the command does.
os.environ.setdefault("OMP_NUM_THREADS", "1")
reuse_freed_memory()
gc.set_threshold(50_000, 20, 20)

os.environ.pop("RT_PLATFORM_WORKSPACE", None)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """The libraries and the tests stay to the end, so the collector need not walk them."""
    gc.freeze()


@pytest.fixture(scope="session")
def shared_data():
    """The public data sets, each laid out as a workspace, beside the checkout."""
    return Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    """built_once(name, build) gives a folder that build(folder) made once for all workers."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def folder(name, build):
        with FileLock(base / f"{name}.lock"):
            if not (base / f"{name}.done").exists():
                shutil.rmtree(base / name, ignore_errors=True)
                build(base / name)
                (base / f"{name}.done").touch()
        return base / name

    return folder


@pytest.fixture(scope="session")
def demo_site(built_once):
    """The demo, with everything built, for long tests. Copy it before changing it.

    RT_PLATFORM_TEST_DEMO may name a demo that is already built, to start from.
    """
    from support.workspaces import Site, cli

    def build(folder):
        if start := os.environ.get("RT_PLATFORM_TEST_DEMO"):
            Site.copy_of(Path(start), folder)
        result = cli("demo", folder)
        assert result.exit_code == 0, result.output

    return Site(built_once("demo", build))


@pytest.fixture(scope="session")
def finished_site(built_once):
    """The simulator's default year, all built, with short fits. Copy it before changing it.

    RT_PLATFORM_TEST_YEAR may name such a year that is already built, to start from.
    """
    from support.sampling import SHORT_FITS
    from support.workspaces import Site, cli

    fewer = {
        "calibration.max_persons": 200,
        "model_checks.predictive": {"replicates": 40, "interval": 0.95},
    }

    def build(folder):
        if start := os.environ.get("RT_PLATFORM_TEST_YEAR"):
            Site.copy_of(Path(start), folder)
        else:
            site = Site.simulated(folder, students=150)
            for key, value in (SHORT_FITS | fewer).items():
                site.change_policy(key, value)
        result = cli("demo", folder)  # which takes up a simulated year that it finds
        assert result.exit_code == 0, result.output

    return Site(built_once("year", build))


@pytest.fixture
def small_site(built_once, tmp_path):
    """A copy of one small term, built up to live bands, rapid flags and T1b."""
    from support.terms import one_term
    from support.workspaces import Site

    def build(folder):
        one_term(folder).run("live_bands", "rapid_flags", "fit_t1b")

    return Site.copy_of(built_once("small", build), tmp_path / "site")
