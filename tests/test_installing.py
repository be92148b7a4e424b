"""The product works where it is installed, with no checkout in sight."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support.daemon import running_ui
from support.terms import one_of_everything, one_term

ROOT = Path(__file__).parents[1]
SOURCES = [
    "rt_platform",
    "assets",
    "expectations",
    "stan",
    "dagster.yaml",
    "pyproject.toml",
    "README.md",
]


def pip(python, *arguments):
    subprocess.run([python, "-m", "pip", "--quiet", *arguments], check=True)


@pytest.fixture(scope="module")
def wheel(built_once):
    def build(folder):
        source = folder / "source"  # so that the build leaves nothing in the checkout
        source.mkdir(parents=True)
        subprocess.run(["cp", "-R", *SOURCES, source], cwd=ROOT, check=True)
        pip(sys.executable, "wheel", "--no-deps", "--wheel-dir", folder, source)

    return next(built_once("wheel", build).glob("*.whl"))


def test_the_wheel_is_one_package_with_every_file_that_it_needs(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())

    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"rt_platform"}
    for folder in SOURCES[:4]:
        for path in (ROOT / folder).rglob("*.*"):
            if "__pycache__" not in path.parts:
                inside = path.relative_to(ROOT).as_posix().removeprefix("rt_platform/")
                assert f"rt_platform/{inside}" in names


def test_the_wheel_fits_a_model_outside_the_checkout(wheel, tmp_path):
    pip(sys.executable, "install", "--no-deps", "--target", tmp_path / "installed", wheel)
    site = one_term(tmp_path / "site")
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "installed")}}
    where = "import rt_platform.stan as s, rt_platform.assets as a; print(s.__file__, a.__file__)"

    command = [sys.executable, "-m", "rt_platform", "run", "-w", site.root, "--select", "fit_t1b"]
    subprocess.run(command, check=True, **outside)

    assert str(ROOT) not in subprocess.check_output(
        [sys.executable, "-c", where], text=True, **outside
    )
    assert site.status()["fit_t1b", "2025.year1"]["status"] == "current"


def python_named(version):
    candidates = [shutil.which(f"python{version}")]
    candidates += Path.home().glob(f".pyenv/versions/{version}.*/bin/python")
    for candidate in filter(None, candidates):
        if subprocess.run([candidate, "--version"], capture_output=True).returncode == 0:
            return candidate
    return pytest.skip(f"Python {version} is not installed")


@pytest.mark.long
@pytest.mark.parametrize(("version", "source"), [("3.11", "git"), ("3.13", "wheel")])
def test_the_demo_and_the_ui_work_from_a_fresh_install(wheel, tmp_path, version, source):
    subprocess.run([python_named(version), "-m", "venv", tmp_path / "venv"], check=True)
    pip(
        tmp_path / "venv/bin/python",
        "install",
        wheel if source == "wheel" else f"git+{ROOT.as_uri()}",
    )
    command = [tmp_path / "venv/bin/rt-platform"]

    subprocess.run([*command, "simulate", "whole"], cwd=tmp_path, check=True)
    site = one_of_everything(tmp_path / "demo")  # the demo takes up a simulated year that it finds

    subprocess.run([*command, "demo"], cwd=tmp_path, check=True)

    assert "skipped" not in {
        site.status()[fit, "2025.year1"]["status"] for fit in ("fit_j3", "fit_a2")
    }
    assert len(list(site.root.glob("reports/2025/*.html"))) == 4
    with running_ui(site, command, cwd=tmp_path) as ui:
        assert len(ui.is_up()) > 40
