"""The sensors and the schedule, evaluated one tick at a time."""

from datetime import datetime
from zoneinfo import ZoneInfo

import dagster as dg
import pytest

from rt_platform.assets.definitions import workspace_definitions
from rt_platform.assets.hosting.runs import OWNER_TAG
from rt_platform.assets.wiring import automation, step
from rt_platform.assets.wiring.automation import NIGHTLY_TAG
from rt_platform.assets.wiring.launching import run_config
from rt_platform.assets.wiring.partitions import TERMS
from rt_platform.engine.graph.resolver import Resolver
from support.sensing import last_check, sensors
from support.terms import export, one_term
from support.workspaces import Site

TERM = ("terms", "2025-T3")


@pytest.fixture
def watched(tmp_path):
    site = one_term(tmp_path)
    site.change_policy("calendar.settle_sec", 0)
    with sensors(site) as watched:
        yield watched


def cancel_the_rest(watched):
    while requests := watched.requested():
        assert TERM not in requests
        for request in requests.values():
            watched.instance.report_run_canceled(watched.queue(request))


def take_stock(watched, **tags):
    job = watched.definitions.resolve_job_def("inbox")
    result = job.execute_in_process(run_config(watched.site.workspace), watched.instance, tags=tags)
    return {check.check_name: check for check in result.get_asset_check_evaluations()}


def test_a_term_can_be_picked_at_once_and_is_built_when_it_stops_changing(watched):
    watched.site.change_policy("calendar.settle_sec", 1000)
    assert "stop changing" in watched.tick().skip_message
    assert watched.instance.get_dynamic_partitions(TERMS.name) == ["2025-T3"]
    assert watched.instance.get_latest_materialization_event(dg.AssetKey("roster"))

    watched.site.change_policy("calendar.settle_sec", 0)
    watched.queue(watched.requested()[TERM])
    watched.site.deliver("responses/2025-T4/north.csv", export())

    assert watched.tick().skip_message == automation.BUSY
    assert watched.instance.get_dynamic_partitions(TERMS.name) == ["2025-T3", "2025-T4"]


def test_a_cancelled_run_is_not_repeated_until_its_file_changes_or_the_night(watched):
    def cancel_after(*built):
        request = watched.requested()[TERM]
        run = watched.queue(request)
        if built:
            watched.launch(request, built)
        watched.instance.report_run_canceled(run)
        cancel_the_rest(watched)

    cancel_after("responses")
    watched.site.deliver("responses/2025-T3/north.csv", export(seed=2))
    assert dg.AssetKey("live_bands") in watched.requested()[TERM].asset_selection
    cancel_after()
    assert watched.requested("nightly_builds") == {}
    verdict, cause = last_check(watched.instance, "responses", "usable_input", "2025-T3")
    assert (verdict, "north.csv changed" in cause) == ("warned", True)

    take_stock(watched, **{NIGHTLY_TAG: "start"})

    assert TERM in watched.requested("nightly_builds")


def test_an_edit_that_changes_nothing_does_not_relaunch_a_cancelled_run(watched):
    run = watched.queue(watched.requested()[TERM])
    with watched.site.workspace.policy_path.open("a") as policy:
        policy.write("\n# A comment.\n")
    watched.site.change_policy("sampler.draws", 500)  # which nothing in that run reads
    (watched.site.root / "inbox/responses/2025-T3/north.csv").touch()
    watched.instance.report_run_canceled(run)

    assert TERM not in watched.requested()
    watched.site.change_policy("bands.caution_accuracy", 0.7)
    assert TERM in watched.requested()


def test_cancelled_work_that_is_launched_again_and_killed_is_picked_up(watched):
    request = watched.requested()[TERM]
    watched.instance.report_run_canceled(cancelled := watched.queue(request))
    assert TERM not in watched.requested()

    again = {"parent_run_id": cancelled.run_id, "root_run_id": cancelled.run_id}
    watched.instance.report_run_failed(watched.queue(request, **again))

    assert TERM in watched.requested()


def test_a_cancel_whose_signal_was_lost_stops_the_run_at_its_next_step(watched, monkeypatch):
    def cancelling(*arguments):
        watched.instance.report_run_canceling(watched.instance.get_runs(limit=1)[0])
        return build(*arguments)

    build = step.bring_up_to_date
    monkeypatch.setattr(step, "bring_up_to_date", cancelling)

    result = watched.launch(watched.requested()[TERM])

    assert watched.instance.get_run_by_id(result.run_id).status is dg.DagsterRunStatus.CANCELED
    assert {asset for asset, _, _ in watched.site.versions()} == {"responses"}


def test_a_run_stands_down_for_a_file_that_is_still_arriving(watched):
    request = watched.requested()[TERM]
    watched.site.deliver("responses/2025-T3/east.csv", "student_id,sch")

    assert watched.launch(request).success

    assert watched.site.versions() == set()
    assert TERM in watched.requested()


def test_a_run_is_not_taken_for_dead_because_the_one_that_it_repeats_is(watched):
    job, tags = watched.definitions.resolve_job_def("inbox"), {OWNER_TAG: "run-gone"}
    dead = watched.instance.create_run_for_job(job, tags=tags).run_id
    watched.instance.create_run_for_job(job, tags=tags, parent_run_id=dead, root_run_id=dead)

    assert watched.tick().skip_message == automation.BUSY
    assert [run.is_failure for run in watched.instance.get_runs()] == [False, True]


def test_work_that_two_runs_died_at_waits_for_the_night(watched):
    for _ in range(2):
        watched.instance.report_run_failed(watched.queue(watched.requested()[TERM]))

    assert TERM not in watched.requested()


def test_a_tick_reads_nothing_of_the_store_until_something_changes(watched, monkeypatch):
    watched.instance.report_run_canceled(watched.queue(watched.requested()[TERM]))
    monkeypatch.setattr(automation, "LOOK_ANYWAY_SEC", 1e12)
    cancel_the_rest(watched)
    assert watched.tick().skip_message == automation.NOTHING_DUE

    with monkeypatch.context() as patched:
        patched.setattr(automation, "Resolver", None)
        patched.setattr(automation, "Periods", None)
        assert watched.tick().skip_message == automation.NOTHING_DUE
    watched.site.deliver("responses/2025-T3/north.csv", export(seed=2))

    assert TERM in watched.requested()


def test_a_delivery_does_not_send_the_sensor_through_a_closed_year_again(tmp_path, monkeypatch):
    site = Site.empty(tmp_path, {"calendar": {"settle_sec": 0}})
    site.deliver("roster/2024/r.csv", "student_id,school_id,year_level\na,north,foundation\n")
    site.run()
    assert site.command("close", "2024").exit_code == 0
    monkeypatch.setattr(automation, "LOOK_ANYWAY_SEC", 1e12)
    looked_at, state = set(), Resolver.state

    def noting(resolver, asset, partition):
        looked_at.add(partition.year)
        return state(resolver, asset, partition)

    with sensors(site) as watched:
        cancel_the_rest(watched)
        site.deliver("responses/2025-T3/north.csv", export())
        monkeypatch.setattr(Resolver, "state", noting)

        assert TERM in watched.requested()

    assert looked_at == {"2025"}


def test_the_schedule_keeps_the_schools_time(tmp_path):
    site = one_term(tmp_path)
    site.set_policy("[calendar]\ntimezone = 'Australia/Perth'\nrun_at = 03:30:00")
    definitions = workspace_definitions(site.workspace)
    schedule = definitions.resolve_schedule_def("nightly")
    when = datetime(2025, 9, 1, 3, 30, tzinfo=ZoneInfo("Australia/Perth"))

    context = dg.build_schedule_context(
        scheduled_execution_time=when, resources=definitions.resources
    )

    assert (schedule.cron_schedule, schedule.execution_timezone) == ("30 3 * * *", when.tzinfo.key)
    assert schedule.evaluate_tick(context).run_requests[0].tags[NIGHTLY_TAG] == "start"


def test_an_overdue_term_and_a_misplaced_file_fail_their_checks(watched):
    due = {"2025-T3": "2025-09-30", "2025-T4": "2025-12-01", "2999-T1": "2999-03-30"}
    watched.site.change_policy("calendar.due", due)
    watched.site.deliver("responses/loose.csv", export())

    checks = take_stock(watched)

    failed = {name for name, check in checks.items() if not check.passed}
    assert (failed, len(checks)) == ({"no_term_overdue", "every_file_is_read"}, 6)
    assert checks["no_term_overdue"].description.startswith("2025-T4 was due on 2025-12-01")
    assert checks["no_term_overdue"].metadata["rows that failed"].value == 1
