import json

import pandas as pd

from rt_platform.assets.rt_contract import rounding_bounds
from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.schema.frames import decoded
from rt_platform.expectations.engine import gx, run_suite
from rt_platform.expectations.own_suites import own_suite_check
from rt_platform.expectations.publishing import write_suites
from support.contract import export, given
from support.direct import catalogue_of
from support.workspaces import Site


def test_the_written_suites_carry_the_policy_and_run_as_a_users_own(tmp_path):
    term = given(tmp_path / "inbox", export(), {"responses": {"max_median_rt_sec": 123}})
    out = tmp_path / "suites"

    written = write_suites(catalogue_of("rounding_bounds"), term.policy, out)

    assert written == len(list(out.glob("*.json")))
    (median,) = json.loads((out / "clean_rt_rows-medians.json").read_text())["expectations"]
    assert (median["kwargs"]["max_value"], median["meta"]["check"]) == (
        123,
        "median_time_plausible",
    )
    assert "rounding_bounds" in (out / "data_docs/index.html").read_text()
    term.build("responses", "clean_rt_rows")
    rows = decoded(term.tables["responses"])
    two_terms = pd.concat([rows, rows.assign(term="2025-T4")])
    published = gx().ExpectationSuite(**json.loads((out / "responses.json").read_text()))
    assert all(found.passed for found in run_suite(two_terms, published.expectations))
    assert not all(f.passed for f in run_suite(pd.concat([rows] * 2), published.expectations))
    result = rounding_bounds.build(term)
    own = {"rounding_bounds": SourceFile("mine", out / "rounding_bounds.json")}
    assert own_suite_check(rounding_bounds, result, own, term.partition).passed
    result = rounding_bounds.build(term)
    result.tables["rounding_bounds"]["rt_upper"] = 0.0
    assert not own_suite_check(rounding_bounds, result, own, term.partition).passed


def test_the_users_own_suites_are_never_replaced(tmp_path):
    result = Site.empty(tmp_path).command("suites", "--out", tmp_path / "expectations")
    assert result.exit_code == 1
    assert "your own suites" in result.output
