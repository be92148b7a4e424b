"""The manual's steps from the report to the workbooks, and the refusal on real data."""

import html
import re
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest

from rt_platform.analysis.evidence.children import by_person
from rt_platform.analysis.release.gates import risk_gates
from rt_platform.analysis.screener import risk
from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.screener import issued
from rt_platform.engine.graph.loader import BuildInputs
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.reports.screener.workbook_wording import FROM_RISK
from support.release import T1, arrive, two_years
from support.workbooks import text_of
from support.workspaces import Site, cli

pytestmark = pytest.mark.long
PAGE = (Path(__file__).parents[3] / "docs/releases.md").read_text()
STEPS = PAGE.partition("## From the report")[2].partition("\n## ")[0]
APPROVAL = "approved by Assessment board on 2026-01-20"


def test_the_manual_takes_a_boards_decision_from_the_report_to_the_workbooks(tmp_path, monkeypatch):
    site, said = two_years(tmp_path), {}
    monkeypatch.chdir(tmp_path)
    policy = tmp_path / "policy.toml"
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", STEPS, re.S | re.M):
        if language == "toml":
            index = (tmp_path / "reports/index.html").read_text()
            offered = html.unescape(re.search(r"<pre><code>(.*?)</code>", index, re.S)[1])
            assert tomllib.loads(offered.replace("01-01", "01-20")) == tomllib.loads(block)
            policy.write_text(f"{policy.read_text()}\n{block}")
            arrive(tmp_path, "responses/*", "roster/*")
            continue
        for program, *arguments in map(shlex.split, block.splitlines()):
            if program != "rt-platform":
                subprocess.run([program, *arguments], check=True)
                continue
            result = cli(*arguments)
            assert result.exit_code == 0, result.output
            said[arguments[0]] = " ".join(result.stdout.split())

    assert FROM_RISK in text_of(tmp_path / "restricted/school_lists/SCH-011.xlsx")
    assert APPROVAL in said["history"]
    assert APPROVAL in said["explain"]
    assert APPROVAL in (tmp_path / f"restricted/audit/school_lists-{T1}.html").read_text()

    policy.write_text(policy.read_text().partition("[release.screener_risk]")[0])
    site.run("school_workbooks")
    sources = site.export("school_lists", "--partition", "2026").dropna(subset="band")
    assert sources.groupby("term")["band_source"].agg(set).tolist() == [
        {"screener_risk"},
        {"score_m0"},
    ]


def in_ten_schools(site):
    """The gate's status in each year level, were its children in ten schools. -s prints why."""
    resolver, policy = Resolver(site.workspace, CATALOGUE), site.workspace.read_policy()
    for state in resolver.states(["risk_gates"]):
        recipe = CATALOGUE.recipes[state.asset]
        inputs = BuildInputs(resolver, recipe, state.partition, state.basis, site.root)
        children = issued.with_outcomes(issued.banded_children(inputs), inputs)
        children["school_id"] = (children.groupby("student_id").ngroup() % 10).astype("str")
        scored, _ = risk.fit(children.dropna(subset="theta"), policy.screening.min_students)
        scored = scored.assign(p_risk=scored["p_below_p25"], fit_status="pass")
        found = risk_gates(scored, by_person(scored)[["school_id"]], policy).set_index("gate")
        print(state.partition.key, found["evidence"]["external_validity"])
        yield found["status"]["external_validity"]


@pytest.mark.shared
@pytest.mark.parametrize("name", ["abacus", "verification"])
def test_the_risk_model_is_refused_on_real_data(shared_data, tmp_path, name):
    site = Site.copy_of(shared_data / name, tmp_path / name)
    site.run("risk_gates")
    gates = site.export("risk_gates").query("gate == 'external_validity'")
    assert set(gates["status"]) == {"no_evidence"}, "Each has one school."
    assert set(in_ten_schools(site)) == {"not_met"}
