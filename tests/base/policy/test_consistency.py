"""No key of the policy is ignored in silence."""

import pytest

from rt_platform.base.policy.loading import parse_pinned_policy, parse_policy
from rt_platform.errors import PolicyError

CUTS = {"year_level": "year1", "probes": ["AADD"], "high_risk_max": 1, "moderate_risk_max": 2}
RELEASE = {"from_term": "2026-T1", "approved_by": "Assessment board", "date": "2026-01-20"}


def trusting(frames):
    return {"outcomes": {"anchor_truth": {"trusted_frames": frames}}}


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"bands": {"fixed_cuts": [CUTS | {"year_level": "Year 1"}]}}, "fixed_cuts names .Year 1"),
        ({"bands": {"fixed_cuts": [CUTS | {"probes": ["ADD"]}]}}, "fixed_cuts names .ADD"),
        ({"release": {"screener_risk": RELEASE | {"year_levels": ["y1"]}}}, "names .y1"),
        (trusting({"PAT Maths": ["Year 1"]}), "trusted_frames names .Year 1"),
        (trusting({"PAT Maths Adaptive": ["year1"]}), "type gate does not include"),
        ({"outcomes": {"reference_type": "PAT Maths Adaptive"}}, "type gate does not include"),
        ({"pat": {"blanks": {"Scale": ["-99"]}}}, "pat.blanks.Scale"),
        ({"pat": {"layouts": [{"decimal": "comma"}, {"files": "north"}]}}, "layout 1 of"),
        ({"pat": {"layouts": [{"files": "a"}, {"files": "a", "title": "b"}]}}, "layout 1 of"),
    ],
)
def test_a_key_that_could_never_apply_is_refused_but_still_opens_where_pinned(keys, named):
    with pytest.raises(PolicyError, match=named):
        parse_policy(keys)
    parse_pinned_policy(keys)
