import os
import platform
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from rt_platform.base.conda import InstallError, cache_root
from rt_platform.sampling.program import Program, compiled, executable_path
from rt_platform.sampling.toolchain import Toolchain, ToolchainError, toolchain
from support.sampling import TOY


def test_a_users_own_cmdstan_is_used_and_nothing_is_fetched(tmp_path, monkeypatch):
    (tmp_path / "makefile").write_text("CMDSTAN_VERSION := 2.37.0\n")
    monkeypatch.setenv("CMDSTAN", str(tmp_path))
    monkeypatch.setenv("RT_PLATFORM_CACHE", str(tmp_path / "cache"))
    assert toolchain().cmdstan == tmp_path
    assert not cache_root().exists()


def test_a_cmdstan_variable_that_names_no_cmdstan_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("CMDSTAN", str(tmp_path))
    with pytest.raises(ToolchainError, match="not a CmdStan folder"):
        toolchain()


def test_a_cmdstan_that_is_too_old_is_refused_by_its_version(tmp_path, monkeypatch):
    (tmp_path / "makefile").write_text("CMDSTAN_VERSION := 2.9.1\n")
    monkeypatch.setenv("CMDSTAN", str(tmp_path))
    with pytest.raises(ToolchainError, match=r"version 2\.9\.1, older than 2\.37"):
        toolchain()


def test_an_upgrade_in_place_or_another_kind_of_cpu_gets_another_executable(tmp_path, monkeypatch):
    paths = set()
    for version, machine in [("2.38.0", "x86_64"), ("2.39.0", "x86_64"), ("2.39.0", "aarch64")]:
        (tmp_path / "makefile").write_text(f"CMDSTAN_VERSION := {version}\n")
        monkeypatch.setattr(platform, "machine", lambda machine=machine: machine)
        paths.add(executable_path(TOY, Toolchain(tmp_path)))
    assert len(paths) == 3


def test_a_cache_that_cannot_be_written_is_named_with_the_way_to_move_it(tmp_path, monkeypatch):
    (tmp_path / "home").touch()
    monkeypatch.delenv("CMDSTAN", raising=False)
    monkeypatch.setenv("RT_PLATFORM_CACHE", str(tmp_path / "home" / "cache"))
    with pytest.raises(InstallError, match="Set RT_PLATFORM_CACHE"):
        toolchain()


@pytest.mark.long
def test_arviz_loads_where_the_home_cannot_be_written(tmp_path):
    (tmp_path / "home").touch()
    kept = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    code = "from rt_platform.sampling.arviz_import import import_arviz; import_arviz().rhat"
    subprocess.run([sys.executable, "-c", code], env=kept | {"HOME": tmp_path / "home"}, check=True)


@pytest.mark.long
def test_an_install_that_was_cut_short_is_done_again(tmp_path, monkeypatch):
    monkeypatch.delenv("CMDSTAN", raising=False)
    monkeypatch.setenv("RT_PLATFORM_CACHE", str(tmp_path))
    remains = tmp_path / "cmdstan-2.39" / "bin" / "half-written"
    remains.parent.mkdir(parents=True)
    remains.touch()
    tools = toolchain()
    assert (tools.cmdstan / "bin" / "stanc").exists()
    assert tools.environment()["CXX"].startswith(str(tmp_path))
    assert not remains.exists()
    shutil.rmtree(tools.prefix)


def test_the_same_source_elsewhere_is_not_compiled_again(tmp_path):
    shutil.copyfile(TOY.folder / TOY.main, tmp_path / TOY.main)
    assert compiled(replace(TOY, folder=tmp_path)).exe_file == compiled(TOY).exe_file


def test_a_change_to_an_included_file_changes_the_key(tmp_path):
    program = Program("main.stan", includes=("part.stan",), folder=tmp_path)
    (tmp_path / "main.stan").touch()
    (tmp_path / "part.stan").touch()
    before = program.digest()
    (tmp_path / "part.stan").write_text("// changed")
    assert program.digest() != before


def test_a_program_that_does_not_compile_says_why_and_is_not_cached(tmp_path):
    (tmp_path / "broken.stan").write_text("model { x ~ normal(0, 1); }")
    for _ in range(2):
        with pytest.raises(ToolchainError, match="not in scope"):
            compiled(Program("broken.stan", folder=tmp_path))
