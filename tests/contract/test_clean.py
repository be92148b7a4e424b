import tomllib

import pandas as pd
import pytest

from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.policy.model import Policy
from support.contract import TERM, Given, export, given

CHAIN = ("responses", "clean_rt_rows")


def test_each_row_is_clean_or_has_the_first_reason_that_applies(tmp_path):
    # Each excluded row also meets as many of the later reasons as it can.
    reasons = {
        "GONE,1,STPM,a_Prac,,0": "withdrawn",
        "K,1,STPM,a_Prac,,0": "practice",
        "K,Y1,STPM,a_Prac,,0": "duplicate",
        "K,1,STPM,a,,0": "speed_anchor",
        "K,1,BNL0-100,a,,0": "untimed",
        "K,1,DMT10,a,,0": "deferred",
        "K,1,ASDD_2025,a,,0": "legacy_form",
        "K,1,AADD,a,,": "not_scorable",
        "K,1,AADD,b,1,": "missing_rt",
        "K,1,AADD,c,1,0": "zero_rt",
    }
    text = export("K,1,AADD,d,0,4", "L,F,ASDD,a,1,5", rows=list(reasons))
    tables = given(tmp_path, text, gone=["GONE"]).build(*CHAIN)
    assert tables["clean_rt_rows.excluded"]["reason"].tolist() == list(reasons.values())
    assert tables["clean_rt_rows.excluded"]["source_row"].tolist() == list(range(2, 12))
    assert tables["clean_rt_rows"]["rt_sec"].tolist() == [5, 4]
    counts = tables["clean_rt_rows.summary"].groupby("reason")["n_rows"].sum().to_dict()
    assert counts == dict.fromkeys(reasons.values(), 1) | {"clean": 2}


def test_a_form_is_legacy_only_in_its_own_term(tmp_path):
    tables = given(tmp_path, export(rows=["K,1,ASDD,a,1,5"]), term="2025-T4").build(*CHAIN)
    assert len(tables["clean_rt_rows"]) == 1


def test_an_unattempted_row_is_not_scorable_even_with_a_zero(tmp_path):
    text = "student_id,year_level,probe,item_id,score,rt,is_attempted\nK,1,AADD,a,0,5,No\n"
    tables = given(tmp_path, text).build(*CHAIN)
    assert tables["clean_rt_rows.excluded"]["reason"].tolist() == ["not_scorable"]


def test_clean_rows_do_not_depend_on_file_names_or_row_order(tmp_path):
    header, *rows = export().splitlines()
    split = {"z.csv": export(rows=rows[:2]), "m.csv": export(header=header, rows=rows[:1:-1])}
    one, two = (given(tmp_path, files).build(*CHAIN) for files in (export(), split))
    pd.testing.assert_frame_equal(one["clean_rt_rows"], two["clean_rt_rows"])


def test_a_fifth_of_times_may_be_lost_and_untimed_probes_need_no_time_column(tmp_path):
    files = {
        "a.csv": export(rows=[f"K,1,AADD,q{time},1,{time}" for time in range(5)]),
        "b.csv": "student_id,year_level,probe,item_id,score\nK,1,BNL0-100,a,0.9\n",
    }
    assert given(tmp_path, files).failures(*CHAIN) == {}


def test_one_schools_file_in_milliseconds_is_blocked(tmp_path):
    files = {
        "a.csv": export(rows=[f"K{n},1,AADD,a,1,5" for n in range(100)]),
        "b.csv": export(rows=[f"L{n},1,AADD,a,1,5000" for n in range(20)]),
    }
    failed = given(tmp_path, files).failures(*CHAIN)
    assert list(failed) == ["median_time_plausible"]
    assert failed["median_time_plausible"].messages[0].startswith(f"{TERM}/b.csv, row 2")


def test_seconds_read_as_milliseconds_are_blocked(tmp_path):
    policy = {"responses": {"rt_unit": "ms", "rounding": "exact"}}
    assert list(given(tmp_path, export(), policy).failures(*CHAIN)) == ["median_time_plausible"]


def public(shared_data, name):
    root = shared_data / name
    paths = sorted((root / "inbox/responses" / TERM).iterdir())
    policy = Policy.model_validate(tomllib.loads((root / "policy.toml").read_text()))
    return Given(policy, tuple(SourceFile(f"{TERM}/{path.name}", path) for path in paths))


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "delivered", "excluded"),
    [
        ("vocabulary", 30_212, {}),
        ("matrices", 11_598, {"not_scorable": 152}),
        ("guessing", 25_344, {"not_scorable": 477}),
        ("speeded", 2_695, {}),
        ("pisa", 6_000, {}),
        ("licensure", 294_480, {"zero_rt": 109}),
    ],
)
def test_public_data_give_the_reference_row_counts(shared_data, name, delivered, excluded):
    inputs = public(shared_data, name)
    assert inputs.failures("responses") == inputs.failures(*CHAIN) == {}
    tables = inputs.build("clean_rt_rows")
    assert len(tables["responses"]) == delivered
    assert tables["clean_rt_rows.excluded"]["reason"].value_counts().to_dict() == excluded
    assert len(tables["clean_rt_rows"]) == delivered - sum(excluded.values())


@pytest.mark.shared
def test_fast_answers_in_the_vocabulary_data_are_not_guesses(shared_data):
    later = ("item_p05_thresholds", "rapid_flags", "accuracy_by_time_band")
    flags = public(shared_data, "vocabulary").build(*CHAIN, *later)["accuracy_by_time_band.flags"]
    fast = flags.set_index(["flag", "flagged"]).loc[("rapid_j2a", True)]
    assert (fast["n"], round(fast["accuracy"], 3)) == (2_056, 0.983)
