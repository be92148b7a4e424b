import pytest

from rt_platform.base.store.receipt import Basis, InputVersion
from rt_platform.base.store.records import FORMAT
from rt_platform.base.store.store import Pointer
from rt_platform.errors import PlatformError


def test_a_record_from_a_later_format_is_refused_with_the_remedy(tmp_path):
    Pointer(format=FORMAT + 1).write(tmp_path / "pointer.json")

    with pytest.raises(PlatformError, match="Upgrade rt-platform"):
        Pointer.read(tmp_path / "pointer.json")


def test_a_key_rests_on_an_inputs_content_and_not_on_which_version_held_it():
    def key(**fields):
        held = InputVersion(table="responses", partition="2025-T3", **fields)
        return Basis(asset="a", partition="p", code_version=1, inputs=(held,)).key

    assert key(version="one", content="x") == key(version="two", content="x")
    assert key(version="one", content="x") != key(version="one", content="y")
