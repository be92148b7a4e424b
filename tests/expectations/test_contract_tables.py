"""The contract's code is broken on purpose, and a suite catches it each time."""

from dataclasses import replace

import pytest

from rt_platform.assets import rt_contract
from rt_platform.contract import bounds, clean, responses, thresholds
from rt_platform.expectations import validation
from support.contract import HEADER, ROWS, TERM, export, given

CHAIN = ["responses", "clean_rt_rows", "rounding_bounds", "item_p05_thresholds", "rapid_flags"]
MORE = [
    "KID1X,foundation,MQ1-10,q_Prac,1,4",  # row 8
    "KID1X,foundation,MQ1-10,q3,,4",
    "KID2X,foundation,MQ1-10,q3,1,0",
    "KID1X,foundation,BNL0-20,n1,0.9,7",
    "KID3X,foundation,MQ1-10,q3,1,1",
    "KID3X,foundation,MQ1-10,q4,1,60",
    ROWS[0],
]


@pytest.fixture
def term(tmp_path):
    return given(tmp_path, export(*MORE, header=HEADER))


def altered(monkeypatch, module, name, change):
    sound = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: change(sound(*arguments)))


def failures(term, asset):
    failed = term.failures(*CHAIN[: CHAIN.index(asset) + 1])
    assert all(check.blocking for check in failed.values())
    assert "KID" not in str(failed)
    return failed


@pytest.mark.parametrize("asset", CHAIN)
def test_the_sound_code_passes(term, asset):
    assert failures(term, asset) == {}


def test_gx_sees_every_row_of_a_clean_delivery(tmp_path, monkeypatch):
    seen, sound = [], validation.judge
    monkeypatch.setattr(
        validation, "judge", lambda frame, suite: seen.append(len(frame)) or sound(frame, suite)
    )
    given(tmp_path, export()).failures("responses")
    on_rows = [r for r in validation.all_rules() if "responses" in r.assets and r.frame == "rows"]
    assert seen.count(len(ROWS)) == len(on_rows) > 10


@pytest.mark.parametrize("reason", ["practice", "not_scorable", "zero_rt", "untimed", "duplicate"])
def test_a_mask_that_lets_a_row_in_is_caught(term, monkeypatch, reason):
    altered(monkeypatch, clean, "exclusion_reason", lambda found: found.mask(found == reason))
    caught = {"clean_rows_meet_the_contract", "clean_times_are_known", "ledger_reconciles"}
    assert caught & failures(term, "clean_rt_rows").keys()


@pytest.mark.parametrize("reason", ["practice", "legacy_form", "zero_rt", "duplicate", "deferred"])
def test_a_mask_that_keeps_a_good_row_out_is_caught(term, monkeypatch, reason):
    altered(monkeypatch, clean, "exclusion_reason", lambda found: found.fillna(reason))
    assert "exclusions_are_true" in failures(term, "clean_rt_rows")


def without_last(table):
    return lambda made: replace(made, tables={**made.tables, table: made.tables[table][:-1]})


@pytest.mark.parametrize(("table", "row"), [("clean_rt_rows", 13), ("clean_rt_rows.excluded", 10)])
def test_a_row_that_is_in_neither_table_is_named(term, monkeypatch, table, row):
    altered(monkeypatch, rt_contract, "apply_contract", without_last(table))
    message = failures(term, "clean_rt_rows")["ledger_reconciles"].messages[0]
    assert message == f"{TERM}/a.csv, row {row} is among the clean and excluded rows 0 times."


def test_a_lost_row_is_caught_though_a_doubled_one_keeps_the_count(term, monkeypatch):
    def swapped(made):
        rows = made.tables["clean_rt_rows"]
        rows = rows.iloc[[0, *range(len(rows) - 1)]]
        return replace(made, tables={**made.tables, "clean_rt_rows": rows})

    altered(monkeypatch, rt_contract, "apply_contract", swapped)
    assert failures(term, "clean_rt_rows")["ledger_reconciles"].n_failed == 2


@pytest.mark.parametrize(
    ("asset", "module", "name"),
    [
        ("responses", responses, "_with_blanked"),
        ("rounding_bounds", rt_contract, "with_bounds"),
        ("rapid_flags", thresholds, "with_flags"),
    ],
)
def test_a_dropped_row_is_caught(term, monkeypatch, asset, module, name):
    altered(monkeypatch, module, name, lambda rows: rows[1:])
    assert list(failures(term, asset)) == ["no_row_lost"]


@pytest.mark.parametrize(
    ("offsets", "check"),
    [((0.5, -0.5), "bounds_hold_the_time"), ((0, 1), "bounds_follow_the_convention")],
)
def test_swapped_or_shifted_bounds_are_caught(term, monkeypatch, offsets, check):
    monkeypatch.setitem(bounds.OFFSETS, "nearest", offsets)
    assert check in failures(term, "rounding_bounds")


def test_a_cap_that_is_ignored_is_caught(tmp_path, monkeypatch):
    probe = {"family": "f", "timing": "timed", "cap_sec": 5}
    term = given(
        tmp_path, export(), {"probes": {"MQ1-10": probe}, "responses": {"legacy_forms": []}}
    )
    assert failures(term, "rounding_bounds") == {}
    monkeypatch.setattr(
        rt_contract, "with_bounds", lambda r, how, _: bounds.with_bounds(r, how, {})
    )
    assert list(failures(term, "rounding_bounds")) == ["bounds_follow_the_convention"]


@pytest.mark.parametrize(
    ("factor", "check"),
    [(2, "threshold_is_the_lesser_percentile"), (0.999, "thresholds_recompute")],
)
def test_a_wrong_threshold_is_caught(term, monkeypatch, factor, check):
    altered(
        monkeypatch,
        thresholds,
        "item_thresholds",
        lambda t: t.assign(threshold=t["threshold"] * factor),
    )
    assert check in failures(term, "item_p05_thresholds")


@pytest.mark.parametrize("flag", ["rapid_j2a", "rapid_j2b"])
@pytest.mark.parametrize("value", [True, False])
def test_a_wrong_flag_is_caught(term, monkeypatch, flag, value):
    altered(monkeypatch, thresholds, "with_flags", lambda rows: rows.assign(**{flag: value}))
    assert list(failures(term, "rapid_flags")) == ["flags_follow_their_cuts"]
