import pytest

from support.direct import SMALL, Direct


@pytest.fixture
def site(built_once, tmp_path, monkeypatch):
    """Forty children of one term, banded. Commands see only the assets that it has."""
    monkeypatch.setattr("rt_platform.assets.catalogue.CATALOGUE", SMALL)
    return Direct.copy_of(built_once("direct", Direct.of_one_term), tmp_path / "direct")
