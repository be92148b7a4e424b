"""The names that our libraries do not promise to keep, and the ranges that protect them.

`pip install .` ignores constraints.txt, so pyproject.toml holds each of these to a minor version.
"""

import ast
import tomllib
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

ROOT = Path(__file__).parents[1]
LIBRARIES = ("dagster", "dagster_celery", "great_expectations")
SOURCES = [
    p for top in ("assets", "expectations", "rt_platform") for p in (ROOT / top).rglob("*.py")
]
INNER_IMPORTS = [
    (path.relative_to(ROOT).as_posix(), node.module, alias.name)
    for path in sorted(SOURCES)
    for node in ast.walk(ast.parse(path.read_text()))
    if isinstance(node, ast.ImportFrom)
    and node.module.startswith(tuple(f"{n}." for n in LIBRARIES))
    for alias in node.names
]


@pytest.mark.parametrize(("file", "module", "name"), INNER_IMPORTS)
def test_each_inner_name_is_still_there(file, module, name):
    assert hasattr(import_module(module), name), f"{file} needs {module}.{name}, which has moved."


def test_what_is_used_without_an_import_is_still_there():
    from dagster._core.storage.event_log.base import EventLogStorage
    from kombu.transport.redis import Channel

    from rt_platform.assets.hosting.worker import _LEASES

    assert Channel.unacked_index_key == _LEASES
    assert find_spec("dagster._daemon.__main__")
    assert {
        "get_latest_asset_check_execution_by_key",
        "get_concurrency_run_ids",
        "free_concurrency_slots_for_run",
    } <= set(dir(EventLogStorage))


def test_only_the_mirror_and_the_instances_storage_reach_into_dagster():
    files = {file for file, module, _ in INNER_IMPORTS if module.startswith("dagster.")}

    assert files == {"assets/wiring/mirror.py", "assets/hosting/storage.py"}
    assert [path for path in SOURCES if "unittest" in path.read_text()] == []


@pytest.mark.parametrize("library", [*LIBRARIES, "kombu"])
def test_no_later_minor_version_can_be_installed(library):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = map(
        Requirement, project["dependencies"] + project["optional-dependencies"]["cluster"]
    )
    (allowed,) = (one.specifier for one in declared if one.name.replace("-", "_") == library)
    tested = Version(version(library))

    assert tested in allowed
    assert f"{tested.major}.{tested.minor + 1}" not in allowed
