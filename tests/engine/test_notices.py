"""What needs a person reaches the webhook, once."""

import json

import pytest

from rt_platform.engine import notices
from support import webhook
from support.sensing import last_check, sensors
from support.workspaces import Site


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(notices, "PAUSES_SEC", (0, 0, 0))


def site_with(root, url, **calendar):
    return Site.empty(root, {"calendar": {"webhook": url, "settle_sec": 0, **calendar}})


def kinds(bodies):
    return [(notice["kind"], notice["partition"]) for notice in map(json.loads, bodies)]


@pytest.mark.parametrize("unattended", [True, False], ids=["sensor", "run"])
def test_an_overdue_term_and_a_broken_policy_are_each_told_once(tmp_path, unattended):
    def look(expect):
        if not unattended:
            site.run(expect=expect)
            return
        with sensors(site) as watched:  # as after a restart
            watched.tick()
            verdict = last_check(watched.instance, "deliveries", "nothing_blocked")[0]
        assert verdict == ("failed" if expect else "passed")

    with webhook.listening() as (url, bodies):
        site = site_with(tmp_path, url, due={"2025-T3": "2025-09-30"})
        look(0), look(0)
        site.set_policy("[calendar\nsecret")
        look(1), look(1)

    assert kinds(bodies) == [("overdue", "2025-T3"), ("stopped", None)]
    assert "policy.toml is broken" in bodies[1]


def test_a_503_is_tried_again_at_once(tmp_path):
    with webhook.listening(503, 503) as (url, bodies):
        notices.notify_failure(site_with(tmp_path, url).workspace, "a", "terms", "2025-T3", [])

    assert kinds(bodies) == [("failed", "2025-T3")]


@pytest.mark.parametrize("replies", [[302], [503] * 3], ids=["redirect", "outage"])
def test_a_notice_that_was_not_taken_waits_and_is_sent_later(tmp_path, monkeypatch, replies):
    with webhook.listening(*replies) as (url, bodies):
        workspace = site_with(tmp_path, url).workspace
        notices.notify_failure(workspace, "a", "terms", "2025-T3", [])
        notices.resend_waiting(workspace)
        assert bodies == []

        monkeypatch.setattr(notices, "RESEND_AFTER_SEC", -1)
        notices.resend_waiting(workspace)
        notices.resend_waiting(workspace)

    assert kinds(bodies) == [("failed", "2025-T3")]


def test_a_notice_that_is_always_refused_holds_up_no_other(tmp_path, monkeypatch):
    with webhook.listening(400, 400, 400) as (url, bodies):
        workspace = site_with(tmp_path, url).workspace
        for term in ("2025-T1", "2025-T3"):
            notices.notify_failure(workspace, "a", "terms", term, [])
        monkeypatch.setattr(notices, "RESEND_AFTER_SEC", -1)
        notices.resend_waiting(workspace)

    assert len(bodies) == 1


@pytest.mark.parametrize("asked", ["3600", "Fri, 31 Dec 2100 23:59:59 GMT"])
def test_nothing_is_sent_until_the_time_that_the_webhook_asks_for(tmp_path, monkeypatch, asked):
    monkeypatch.setattr(notices, "RESEND_AFTER_SEC", -1)
    with webhook.listening(429, retry_after=asked) as (url, bodies):
        workspace = site_with(tmp_path, url).workspace
        for term in ("2025-T1", "2025-T3"):
            notices.notify_failure(workspace, "a", "terms", term, [])
        notices.resend_waiting(workspace)
        assert bodies == []

        tomorrow = notices.time.time() + 86_401
        monkeypatch.setattr(notices.time, "time", lambda: tomorrow)
        notices.resend_waiting(workspace)

    assert len(bodies) == 2
