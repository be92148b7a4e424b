import pandas as pd
import pytest

from rt_platform.base.policy.model import Policy
from rt_platform.outcomes.growth import growth_per_year
from rt_platform.outcomes.pack import score_pack
from support.outcomes import PAT_HEADER, TRUE_PARAMETERS, Year, lines, policy_with, simulated_year


@pytest.mark.parametrize(
    ("means", "stated", "expected"),
    [
        ([108, 85, 100], None, [8, 15, 15]),
        ([85, 100, 100], None, [15, 15, 15]),
        ([85, None, None], None, [0, 0, 0]),
        ([None, None, None], None, [0, 0, 0]),
        ([108, 85, None], 6, [6, 6, 6]),
    ],
)
def test_growth_is_the_step_between_norms_unless_the_policy_states_it(means, stated, expected):
    levels = zip(("year1", "foundation", "other"), means, strict=True)
    policy = Policy(
        year_levels={level: {"pat_mean": mean} for level, mean in levels},
        outcomes={"growth_per_year": stated},
    )
    assert growth_per_year(policy).tolist() == expected


@pytest.mark.parametrize(
    ("stated", "scores", "below"), [(None, [78, 75], [False, True]), (0, [75, 78], [True, False])]
)
def test_the_scale_cut_judges_a_score_as_at_the_reference_date(tmp_path, stated, scores, below):
    # 73 days are a fifth of a year, so 3 points. The cut is 76.9.
    pat = lines(PAT_HEADER, "a,s,F,PAT Maths,75,,3,2025-09-19", "b,s,F,PAT Maths,78,,3,2026-02-12")
    year = Year(tmp_path, policy_with(growth_per_year=stated)).deliver(pat=pat)
    truth = year.build("anchor_truth")["anchor_truth"]
    assert truth["carried_score"].tolist() == pytest.approx(scores)
    assert year["outcome_evidence.pat"]["carried_score"].tolist() == pytest.approx(scores)
    assert truth["below_p25"].tolist() == below


@pytest.mark.parametrize(("stated", "bias"), [(None, 0), (0, -4)])
def test_an_early_sitting_is_not_read_as_low_attainment(tmp_path, stated, bias):
    outcomes = simulated_year(400, early_school_share=1)
    year = Year(tmp_path, policy_with(growth_per_year=stated)).deliver(pat=outcomes.pat)
    year.build("outcome_evidence")
    draws = pd.DataFrame([TRUE_PARAMETERS])
    pack = score_pack(year["outcome_evidence"], year["outcome_evidence.pat"], draws, year.rules)
    scored = pack.students.merge(outcomes.truth, on="student_id")
    assert (scored["eta_hat"] - scored["eta"]).mean() == pytest.approx(bias, abs=1)
