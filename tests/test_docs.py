"""What the README and the manual show is run, each page in its own copy of a built year."""

import re
import runpy
import shlex
import subprocess
import textwrap
import tomllib
from pathlib import Path

import pytest

from rt_platform.base.policy.loading import parse_policy
from support.workspaces import Site, cli

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    found = re.findall(rf"^ *```{language}\n(.*?)^ *```", page.read_text(), re.S | re.M)
    return [textwrap.dedent(block) for block in found]


def pages_with(*languages):
    pages = [page for page in PAGES if any(blocks(page, language) for language in languages)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def run_line(line):
    program, *arguments = shlex.split(line, comments=True)
    if program == "make":  # these targets install, serve or run this very suite
        subprocess.run(["make", "--dry-run", *arguments], cwd=ROOT, check=True, capture_output=True)
    elif not program.endswith("rt-platform"):
        subprocess.run(line, shell=True, check=True)
    elif arguments[0] == "ui":
        assert arguments == ["ui"]  # tests/assets/test_ui.py runs just this, on the same year
    else:
        result = cli(*arguments)
        assert result.exit_code == 0, f"{line}\n{result.output}"


@pages_with("bash", "python")
def test_the_commands_and_code_on_a_page_work(page, finished_site, tmp_path, monkeypatch):
    site = Site.copy_of(finished_site.root, tmp_path / "demo")
    monkeypatch.chdir(tmp_path if page.name == "README.md" else site.root)

    for block in blocks(page, "bash"):
        for line in block.replace("\\\n", "").splitlines():
            if shlex.split(line, comments=True):
                run_line(line)
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)


@pages_with("toml")
def test_each_policy_on_a_page_is_valid(page):
    for block in blocks(page, "toml"):
        assert parse_policy(tomllib.loads(block)).model_fields_set


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_make_targets_exist(page):
    text = page.read_text()
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.M)

    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert set(re.findall(r"(?:`|^)make ([\w-]+)", text, re.M)) <= set(targets)


def test_the_generated_pages_are_up_to_date():
    for page, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert page.read_text() == text, "Run `make docs`."
