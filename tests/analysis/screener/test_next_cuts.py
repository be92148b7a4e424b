"""A proposed cut, pasted into a policy, does what it was proposed to do."""

import tomllib

import pandas as pd
import pytest

from rt_platform.achievement.bands import band_term
from rt_platform.achievement.m0 import score_m0
from rt_platform.analysis.screener.next_cuts import fixed_cuts
from rt_platform.base.policy.loading import parse_policy
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.frames import conform
from rt_platform.contract.responses import build_responses
from rt_platform.contract.tables import RESPONSES
from support.contract import delivered
from support.terms import export

PROPOSAL = pd.DataFrame(
    [{"term": "2025-T1", "score": "m0", "criterion": "anchor_truth", "cut": 45}]
)


@pytest.mark.parametrize("has_scale", [True, False], ids=["today", "closed_by_the_first_release"])
def test_pasted_cuts_flag_the_same_children_next_year(tmp_path, has_scale):
    files = delivered(tmp_path, {"export.csv": export(range(200)).to_csv(index=False)})
    read = build_responses(files, Policy(), lambda ids: ids.isin([])).tables["responses"]
    scores = score_m0(conform(RESPONSES, read), Policy())
    banded = band_term(scores, Policy(), "2025-T1")
    children, scale, items = (
        rows.assign(term="2025-T1") for rows in (banded.children, banded.cuts.scale, scores.items)
    )
    known = (scale, items) if has_scale else (scale[:0], items[:0])

    (entry,) = fixed_cuts(children, PROPOSAL, *known)["policy_entry"]
    policy = parse_policy(tomllib.loads(entry))
    next_year = band_term(scores, policy, "2026-T1").children

    assert set(next_year["reason"]) == {"fixed_cuts"}
    assert (next_year["band"] != "low_risk").equals(children["percentile"] <= 45)
    assert (next_year["band"] == "high_risk").equals(children["band"] == "high_risk")
    assert bool(policy.bands.fixed_cuts[0].items) == has_scale
