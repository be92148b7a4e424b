"""The sensors and the schedule, evaluated one tick at a time."""

from datetime import datetime
from zoneinfo import ZoneInfo

import dagster as dg
import pytest

from rt_platform.assets.definitions import workspace_definitions
from rt_platform.assets.hosting.instance import open_instance
from rt_platform.assets.hosting.launching import run_config
from rt_platform.assets.wiring.automation import NIGHTLY_TAG
from support.terms import export, one_term


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("RT_PLATFORM_WORKSPACE", str(tmp_path))
    return one_term(tmp_path)


def tick(site, sensor="inbox_sensor"):
    definitions = workspace_definitions(site.workspace)
    with open_instance(site.workspace) as instance:
        context = dg.SensorEvaluationContext(
            instance.get_ref(), definitions=definitions, resources=definitions.resources
        )
        with context:
            return definitions.resolve_sensor_def(sensor).evaluate_tick(context)


def requested(site, sensor="inbox_sensor"):
    return {(run.job_name, run.partition_key): run for run in tick(site, sensor).run_requests}


def take_stock(site, **tags):
    job = workspace_definitions(site.workspace).resolve_job_def("inbox")
    with open_instance(site.workspace) as instance:
        result = job.execute_in_process(run_config(site.workspace), instance, tags=tags)
    return {check.check_name: check for check in result.get_asset_check_evaluations()}


def test_the_sensor_waits_until_a_delivery_stops_changing(site):
    assert "stop changing" in tick(site).skip_message

    site.change_policy("calendar.settle_sec", 0)

    assert set(requested(site)) == {("terms", "2025-T3"), ("inbox", None)}


def test_a_cancelled_run_is_not_repeated_until_its_file_changes_or_the_night(site):
    def cancel():
        request = requested(site)["terms", "2025-T3"]
        job = workspace_definitions(site.workspace).resolve_job_def("terms")
        with open_instance(site.workspace) as instance:
            instance.report_run_canceled(instance.create_run_for_job(job, tags=request.tags))
        assert ("terms", "2025-T3") not in requested(site)

    site.change_policy("calendar.settle_sec", 0)
    cancel()
    site.deliver("responses/2025-T3/north.csv", export(seed=2))
    cancel()
    assert requested(site, "nightly_builds") == {}

    take_stock(site, **{NIGHTLY_TAG: "start"})

    assert ("terms", "2025-T3") in requested(site, "nightly_builds")


def test_the_schedule_keeps_the_schools_time(site):
    site.set_policy("[calendar]\ntimezone = 'Australia/Perth'\nrun_at = 03:30:00")
    definitions = workspace_definitions(site.workspace)
    schedule = definitions.resolve_schedule_def("nightly")
    when = datetime(2025, 9, 1, 3, 30, tzinfo=ZoneInfo("Australia/Perth"))

    context = dg.build_schedule_context(
        scheduled_execution_time=when, resources=definitions.resources
    )

    assert (schedule.cron_schedule, schedule.execution_timezone) == ("30 3 * * *", when.tzinfo.key)
    assert schedule.evaluate_tick(context).run_requests[0].tags[NIGHTLY_TAG] == "start"


def test_an_overdue_term_and_a_misplaced_file_fail_their_checks(site):
    due = {"2025-T3": "2025-09-30", "2025-T4": "2025-12-01", "2999-T1": "2999-03-30"}
    site.change_policy("calendar.due", due)
    site.deliver("responses/loose.csv", export())

    checks = take_stock(site)

    assert [check.passed for check in checks.values()] == [False, False]
    assert checks["no_term_overdue"].description.startswith("2025-T4 was due on 2025-12-01")
    assert checks["no_term_overdue"].metadata["rows that failed"].value == 1
