import gc
import sys
from importlib import import_module

import pytest

from rt_platform.base.process import importing


def test_a_seldom_used_dependency_runs_only_when_it_is_used(tmp_path, monkeypatch, capsys):
    (tmp_path / "large_library.py").write_text("import its_extra")
    (tmp_path / "its_extra.py").write_text("print('loaded')\nANSWER = 42")
    monkeypatch.syspath_prepend(tmp_path)

    with importing("its_extra"):
        library = import_module("large_library")

    assert capsys.readouterr().out == ""
    assert library.its_extra.ANSWER == 42
    assert capsys.readouterr().out == "loaded\n"
    del sys.modules["large_library"], sys.modules["its_extra"]


def test_a_failed_import_leaves_python_as_it_was():
    before = list(sys.meta_path), gc.isenabled()

    with pytest.raises(ImportError), importing("no_such_library"):
        import_module("no_such_library")

    assert (sys.meta_path, gc.isenabled()) == before
