import gc
import os
from pathlib import Path

import pytest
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
