"""A release, from the policy to the workbooks and back, with the real engine, GX, A2 and Pack B."""

import numpy as np
import pandas as pd
import pytest

from rt_platform.analysis.profiles.wording import PROFILES as WORDING
from rt_platform.base.schema.partition import Scope
from rt_platform.base.store.pins import PinKind
from rt_platform.engine.audit import changes, history, record, releases
from rt_platform.engine.audit.child import open_dossier
from rt_platform.errors import NotCurrentError
from rt_platform.reports.screener import releases as report
from rt_platform.reports.screener.workbook_wording import FROM_RISK
from support.direct import Direct
from support.release import ASSETS, PROFILES, RISK, T1, T3, arrive, decided, judge_releases
from support.workbooks import text_of

LISTS = ASSETS.tables["school_lists"]
APPROVAL = "approved by Assessment board on 2026-01-20, on the evidence of 2025."


class Board(Direct):
    def release(self, **entries):
        """Make these the policy's only releases, and run. Gives what is then blocked."""
        self.change_policy("release", entries)
        return " ".join(self.settle(judge_releases))

    def lists(self, term=T1):
        return self.table("school_lists", term).dropna(subset="band").set_index("student_id")

    def live(self, term=T1):
        return self.table("live_bands", term).set_index("student_id")["band"].dropna()

    def workbook(self):
        return text_of(self.root / "restricted/school_lists/SCH-011.xlsx")

    def retime(self, times):
        for path in self.root.glob(f"inbox/responses/{T1}/*.csv"):
            rows = pd.read_csv(path, dtype="str")
            rows.assign(rt=times(rows["rt"].astype(float))).to_csv(path, index=False)


@pytest.fixture
def site(built_once, tmp_path):
    return Board(Direct.copy_of(built_once("release", decided), tmp_path / "site").root, ASSETS)


def test_nothing_is_released_by_default_and_no_list_waits_for_a_fit(site):
    assert site.lists()["band"].equals(site.live())
    assert set(site.lists()["band_source"]) == {"score_m0"}
    awaited = {state.asset for state in site.resolver.with_upstream(["school_workbooks"], T1)}
    assert not {"fit_a2", "fit_t1c", "risk_gates", "profile_gates"} & awaited


def test_a_released_risk_model_orders_the_lists_from_its_term_and_leaves_a_record(site):
    live = site.live(T3)
    assert site.release(screener_risk=RISK | {"from_term": T3}) == ""

    assert site.lists(T1)["band"].equals(site.live(T1))
    assert site.live(T3).equals(live)
    listed = site.lists(T3).join(
        site.table("screener_risk", T3).set_index("student_id")["p_below_p25"]
    )
    assert listed["band"].value_counts().equals(live.value_counts())
    risks = listed.groupby("band")["p_below_p25"]
    assert risks.min()["high_risk"] > risks.max()["moderate_risk"]
    assert risks.min()["moderate_risk"] > risks.max()["low_risk"]
    assert set(listed["band_source"]) == {"screener_risk"}
    assert FROM_RISK in site.workbook()

    moved, resolver = listed.index[listed["band"] != live], site.resolver
    (difference,) = changes.differences(resolver, LISTS, T3)
    assert f"{len(moved)} bands changed ({len(moved)} release)" in difference.summary
    before, after = history.history(resolver, LISTS, T3)
    assert (before.releases, after.releases) == ([], list(difference.began))
    explained = " ".join(releases.explained(open_dossier(resolver, moved[0])))
    page = record.audit(resolver, "school_lists", T3, stale_ok=False).page
    for text in (explained, page, str(after.releases)):
        assert APPROVAL in text
        assert "external_validity, met: On PAT, its AUC less M0" in text


def test_taking_releases_away_returns_open_terms_to_m0_and_leaves_a_closed_term_as_sent(site):
    site.release(screener_risk=RISK, profiles=PROFILES)
    sent = site.lists(T1)
    site.close(T1)

    assert site.release() == ""
    assert site.lists(T1).equals(sent)
    assert not sent["band"].equals(site.live(T1))
    assert sent["profile"].notna().any()
    now = site.lists(T3)
    assert now["band"].equals(site.live(T3))
    assert now["profile"].isna().all()
    assert now["band_before"].dropna().equals(sent["band"].reindex(now.index).dropna())
    assert set(site.table("release_review", "2026")["model"]) == {"screener_risk", "slow_accurate"}

    book = site.workbook()
    assert "slow_low_accuracy" in site.release(profiles=RISK | {"labels": ["slow_low_accuracy"]})
    assert site.workbook() == book, "A refused release must not bring back an old one's labels."


def test_a_term_that_closed_before_the_policy_had_releases_takes_none(site):
    pin = site.close(T1)
    older = {key: value for key, value in pin.policy.items() if key != "release"}
    site.workspace.store.save_pin(pin.model_copy(update={"policy": older, "not_issued": {}}))

    site.release(screener_risk=RISK)
    assert [set(site.lists(t)["band_source"]) for t in (T1, T3)] == [
        {"score_m0"},
        {"screener_risk"},
    ]


def test_only_released_labels_appear_with_their_words_and_no_time_moves_a_band(site):
    site.release(screener_risk=RISK, profiles=PROFILES)
    listed, profiles = site.lists(), site.table("profiles", T1)
    holders = profiles["student_id"][profiles["profile"] == "slow_accurate"]
    assert set(listed["profile"].dropna()) == {"slow_accurate"}
    assert set(listed["profile"].dropna().index) == set(holders)
    assert all(text in site.workbook() for text in WORDING["slow_accurate"])
    assert WORDING["efficient_accurate"].meaning not in site.workbook()

    site.retime(lambda times: times * np.random.default_rng(1).integers(2, 4, len(times)))
    assert site.settle(judge_releases) == []
    assert site.lists()["band"].equals(listed["band"])
    assert not site.lists()["profile"].equals(listed["profile"])

    site.retime(lambda _: "slow")
    assert "clean_rt_rows" in " ".join(site.settle(judge_releases))
    assert site.lists()["band"].equals(listed["band"])


@pytest.mark.parametrize(
    ("changed", "entries", "named"),
    [
        pytest.param(
            {"calibration.frozen": {}},
            {"screener_risk": RISK},
            "gate calibration is no_evidence",
            marks=pytest.mark.long,
        ),  # A2 is then fitted
        (
            {},
            {"profiles": RISK | {"labels": ["slow_accurate", "slow_low_accuracy"]}},
            "slow_low_accuracy is released to foundation, but its gate stability is not_met.",
        ),
        ({"evidence.sign_off": {}}, {"profiles": PROFILES}, "no evidence.sign_off.profiles"),
        ({"profiles.high_accuracy": 0.7}, {"profiles": PROFILES}, "now has responses.rounding"),
    ],
    ids=["no calibration", "unstable label", "no sign-off", "other rules"],
)
def test_an_unmet_gate_blocks_the_lists_and_is_named(site, changed, entries, named):
    book = site.workbook()
    for key, value in changed.items():
        site.change_policy(key, value)

    assert named in site.release(**entries)
    with pytest.raises(NotCurrentError, match="is released to foundation"):
        site.lists()
    assert site.workbook() == book
    assert len(site.live())


def test_the_evidence_is_the_frozen_years_and_must_go_on_holding(site):
    assert site.release(screener_risk=RISK) == ""
    own = site.table("risk_gates", "2026").set_index("gate")["status"]
    assert own["external_validity"] == "no_evidence"

    site.reopen("2025")
    site.change_policy("evidence.min_students", 1000)
    assert "gate external_validity is no_evidence. Needs PAT" in site.release(screener_risk=RISK)


def test_a_calibration_that_was_frozen_before_the_outcomes_came_releases_nothing(site):
    (pin,) = (pin for pin in site.workspace.store.pins() if pin.kind is PinKind.FROZEN)
    early = {place: key for place, key in pin.versions.items() if place.startswith("fit_a2")}
    unfrozen = ("audit_cohorts", "fit_t1c", "item_p05_thresholds")
    site.workspace.store.save_pin(pin.model_copy(update={"versions": early, "unfrozen": unfrozen}))

    blocked = site.release(screener_risk=RISK, profiles=PROFILES)
    assert "released_bands 2026-T1 is blocked: foundation: no child has a risk" in blocked
    assert "the frozen calibration has no cuts" in blocked


@pytest.mark.long
def test_next_years_outcomes_judge_what_was_sent(site):
    site.release(screener_risk=RISK, profiles=PROFILES)
    arrive(site.root, "pat/*", "ratings/*")
    assert site.settle(judge_releases) == []

    reviewed = site.table("release_review", "2026").set_index("model")
    assert reviewed["gain_lower"]["screener_risk"] > 0
    resolver = site.resolver
    said = report.summary(resolver, resolver.periods.find(Scope.YEAR, "2026")).sentences
    assert "In Foundation, the risk model still earns its place." in said
