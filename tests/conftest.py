import gc
import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")
gc.set_threshold(50_000, 20, 20)  # as the command does
os.environ.pop("RT_PLATFORM_WORKSPACE", None)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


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
def finished_site(built_once):
    """The demo, with everything built. Copy it before changing it.

    RT_PLATFORM_TEST_DEMO may name a demo that is already built, to start from.
    """
    from support.workspaces import Site, cli

    def build(folder):
        if start := os.environ.get("RT_PLATFORM_TEST_DEMO"):
            Site.copy_of(Path(start), folder)
        result = cli("demo", folder)
        assert result.exit_code == 0, result.output

    return Site(built_once("demo", build))


@pytest.fixture
def small_site(built_once, tmp_path):
    """A copy of one small term, built up to live bands, rapid flags and T1b."""
    from support.terms import one_term
    from support.workspaces import Site

    def build(folder):
        one_term(folder).run("live_bands", "rapid_flags", "fit_t1b")

    return Site.copy_of(built_once("small", build), tmp_path / "site")
