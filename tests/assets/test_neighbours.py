"""The platform in someone else's Dagster instance, and users' own assets beside it."""

import shutil

import dagster as dg
import pandas as pd
import pytest

from rt_platform.assets.definitions import TERMS, WorkspaceResource, workspace_definitions
from rt_platform.assets.hosting.runs import OWNER_TAG, WORKSPACE_TAG
from support.sensing import last_check, sensors
from support.terms import export, one_term, with_cell
from support.workspaces import Site

NORTH = "responses/2025-T3/north.csv"


@dg.asset(partitions_def=TERMS)
def children_banded(live_bands: pd.DataFrame) -> int:
    return len(live_bands)


@dg.asset(ins={"students": dg.AssetIn("responses", metadata={"table": "responses.students"})})
def children_screened(students: pd.DataFrame) -> int:
    return len(students)


@pytest.fixture
def foreign(tmp_path):
    (tmp_path / "home").mkdir()
    return dg.DagsterInstance.local_temp(str(tmp_path / "home"))


def test_the_sensor_leaves_other_runs_and_partitions_alone(tmp_path, foreign):
    site = one_term(tmp_path / "site")
    site.change_policy("calendar.settle_sec", 0)
    for name in ("term", "year"):
        foreign.add_dynamic_partitions(name, ["theirs"])
    job, started = dg.GraphDefinition(name="terms").to_job(), dg.DagsterRunStatus.STARTED
    other_workspace = {OWNER_TAG: "run-1", WORKSPACE_TAG: "/elsewhere"}
    theirs = [
        foreign.create_run_for_job(job, status=started, tags=tags) for tags in ({}, other_workspace)
    ]
    ours = foreign.create_run_for_job(job, status=started, tags={OWNER_TAG: "run-2"})
    foreign.event_log_storage.set_concurrency_slots("theirs", 1)
    foreign.event_log_storage.claim_concurrency_slot("theirs", theirs[0].run_id, "step")

    with sensors(site, foreign) as watched:
        assert watched.launch(watched.requested()["terms", "2025-T3"], ["responses"]).success
        shutil.rmtree(site.root / "inbox/responses/2025-T3")
        watched.tick()

        assert [foreign.get_run_by_id(run.run_id) for run in theirs] == theirs
        assert foreign.get_run_by_id(ours.run_id).is_failure
        assert foreign.event_log_storage.get_concurrency_run_ids() == {theirs[0].run_id}
        assert [foreign.get_dynamic_partitions(name) for name in ("term", "year", TERMS.name)] == [
            ["theirs"],
            ["theirs"],
            [],
        ]
        assert last_check(foreign, "deliveries", "nothing_blocked")[0] == "passed"


def test_an_own_asset_is_fed_a_current_table_and_refused_any_other(small_site, foreign):
    own = dg.Definitions([children_banded, children_screened])
    defs = dg.Definitions.merge(workspace_definitions(small_site.workspace), own)
    elsewhere = [dg.AssetSpec("live_bands", partitions_def=TERMS).with_io_manager_key("workspace")]
    foreign.add_dynamic_partitions(TERMS.name, ["2025-T3"])

    def fed(asset, **partition):
        job = defs.resolve_implicit_job_def_def_for_assets([asset.key])
        result = job.execute_in_process(instance=foreign, asset_selection=[asset.key], **partition)
        return result.asset_value(asset.key)

    def in_another_code_location():
        resources = {"workspace": WorkspaceResource(root=str(small_site.root))}
        return dg.materialize(
            [*elsewhere, children_banded], None, foreign, resources, partition_key="2025-T3"
        ).asset_value("children_banded")

    readers = [
        lambda: fed(children_banded, partition_key="2025-T3"),
        lambda: fed(children_screened),
        lambda: len(defs.load_asset_value("live_bands")),
        lambda: len(defs.load_asset_value("live_bands", partition_key="2025-T3", instance=foreign)),
        in_another_code_location,
    ]
    assert [read() for read in readers] == [80] * len(readers)

    small_site.deliver(NORTH, with_cell(export(), 0, "score", 9))
    for status in ("stale", "blocked"):
        for read in readers:
            with pytest.raises(dg.Failure, match=f"2025-T3 is {status}"):
                read()
        small_site.run("responses", expect=1)


OWN = """
import dagster as dg
from rt_platform.assets.definitions import YEARS

@dg.asset(partitions_def=YEARS)
def enrolled(roster):
    return len(roster)

@dg.asset(partitions_def=YEARS)
def written(context, enrolled, workspace: dg.ResourceParam[object]):
    (workspace.open().root / f"{context.partition_key}.txt").write_text(str(enrolled))
"""


def test_run_builds_own_assets_after_the_platforms(tmp_path):
    site, file = Site.empty(tmp_path / "site"), tmp_path / "own.py"
    file.write_text(OWN)
    roster = "student_id,school_id,year_level\na,north,foundation\nb,north,{}\n"
    site.deliver("roster/2025/r.csv", roster.format("year1"))
    site.deliver("roster/2026/r.csv", roster.format(""))

    result = site.command("run", "--definitions", file)

    assert result.exit_code == 1
    assert (site.root / "2025.txt").read_text() == "2"
    assert not (site.root / "2026.txt").exists()
    assert (
        "enrolled stopped: dagster._core.definitions.events.Failure: roster 2026 is blocked"
        in result.stderr
    )
    assert "is not a Python file" in site.command("run", "--definitions", tmp_path / "no.py").stderr
