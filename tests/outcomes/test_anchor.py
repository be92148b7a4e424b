import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from rt_platform.outcomes.percentile_curve import expected_percentile
from support.outcomes import PAT_HEADER, Year, lines, policy_with

# The Year 1 norm is 100 ± 12, so the scale cut is 91.9; in Foundation it is 76.9.
SOUND = [
    f"sound{n},s,year1,PAT Maths,{score},{round(100 * stats.norm.cdf(score, 100, 12))},3,2025-11-20"
    for n, score in enumerate(range(80, 120, 2))
]


def anchored(tmp_path, *rows, sound=SOUND, **outcomes):
    year = Year(tmp_path, policy_with(**outcomes))
    return year.deliver(pat=lines(PAT_HEADER, *sound, *rows)).build("anchor_truth")


def test_each_branch_of_the_policy_decides_as_it_should(tmp_path):
    cases = {
        "year1,PAT Maths,94,25": ("percentile", True),
        "year1,PAT Maths,90,26": ("percentile", False),
        "year1,PAT Maths,91.8,": ("scale_cut_fallback_no_percentile", True),
        "year1,PAT Maths,92,": ("scale_cut_fallback_no_percentile", False),
        "year1,PAT Maths,100,38": ("percentile", False),
        "year1,PAT Maths,100,25": ("scale_cut_fallback_impossible_pair", False),
        "year1,PAT Maths,79,90": ("scale_cut_fallback_impossible_pair", True),
        "foundation,PAT Maths,76,60": ("scale_cut_fallback_frame", True),
        "foundation,PAT Early Years,78,5": ("scale_cut_fallback_frame", False),
        "year1,PAT Early Years,90,70": ("scale_cut_fallback_frame", True),
        "year1,,95,": ("scale_cut_fallback_frame", False),
    }
    rows = [f"case{n:02},s,{case},3,2025-12-01" for n, case in enumerate(cases)]
    year = anchored(tmp_path, *rows, "adaptive,s,year1,PAT Maths Adaptive,70,1,3,2025-11-20")
    truth = year["anchor_truth"].head(len(cases))
    assert list(zip(truth["truth_source"], truth["below_p25"], strict=True)) == [*cases.values()]
    assert year["anchor_truth.provenance"]["n"].tolist() == [22, 1, 4, 2, 2]
    assert "PAT Maths Adaptive" in set(year["anchor_truth.pairs"]["pat_type"])


@pytest.mark.parametrize(
    ("record", "day", "source", "below"),
    [
        ("89,18", "08-03", "scale_cut_fallback_date", False),
        ("93,24", "08-03", "scale_cut_fallback_date", False),  # only its percentile crosses
        ("80,5", "08-03", "percentile", True),
        ("100,50", "08-03", "percentile", False),
        ("92.5,27", "12-31", "scale_cut_fallback_date", True),
    ],
)
def test_a_percentile_does_not_decide_where_the_date_would(tmp_path, record, day, source, below):
    year = anchored(tmp_path, f"child,s,year1,PAT Maths,{record},3,2025-{day}")
    assert year["anchor_truth"].iloc[0][["truth_source", "below_p25"]].tolist() == [source, below]


def test_truth_comes_from_the_gated_record_nearest_the_reference_date(tmp_path):
    year = anchored(
        tmp_path,
        "child,s,year1,PAT Maths,80,5,3,2025-11-01",
        "child,s,year1,PAT Early Years,110,80,3,2025-12-10",
        "child,s,year1,PAT Maths Adaptive,70,1,3,2025-12-01",
    )
    assert year["anchor_truth"].iloc[0][["scale_score", "below_p25"]].tolist() == [110, False]


def test_the_policy_says_which_frames_are_trusted(tmp_path):
    frames = {"trusted_frames": {"PAT Early Years": ["foundation"]}}
    year = anchored(tmp_path, "a,s,F,PAT Early Years,78,20,3,2025-11-20", anchor_truth=frames)
    assert year["anchor_truth"]["truth_source"].tolist() == [
        "percentile",
        *["scale_cut_fallback_frame"] * len(SOUND),
    ]


@pytest.mark.parametrize(
    ("n_sound", "n_bad", "blocked"), [(26, 3, True), (27, 3, False), (10, 2, False)]
)
def test_a_trusted_frame_blocks_with_over_a_tenth_and_at_least_three_impossible(
    tmp_path, n_sound, n_bad, blocked
):
    sound = [f"{n}{SOUND[7 * n % 20]}" for n in range(n_sound)]
    bad = [f"bad{n},s,year1,PAT Maths,{85 + 5 * n},95,3,2025-11-20" for n in range(n_bad)]
    year = anchored(tmp_path, *bad, sound=sound)
    assert list(year.failed) == ["trusted_frame_reliable"] * blocked


def test_an_untrusted_frame_may_be_as_incoherent_as_it_likes(tmp_path):
    rows = [f"e{n},s,F,PAT Early Years,{60 + 5 * n},{95 - 10 * n},3,2025-11-20" for n in range(10)]
    frames = anchored(tmp_path, *rows)["anchor_truth.frames"].set_index("pat_type")
    assert frames.at["PAT Early Years", "share_impossible"] > 0.5


@pytest.mark.parametrize("n", [3, 4, 5, 12, 200])
@pytest.mark.parametrize("place", [0, 0.5, 1])
def test_one_bad_record_does_not_bend_the_curve_wherever_it_lies(n, place):
    score = np.linspace(80, 120, n)
    sound = 100 * stats.norm.cdf(score, 100, 12)
    spoiled, bad = sound.copy(), int(place * (n - 1))
    spoiled[bad] = 1 if sound[bad] > 50 else 99
    assert expected_percentile(score, spoiled, 12) == pytest.approx(sound, abs=1)


def test_the_curve_follows_a_norm_that_is_far_from_normal():
    percentile = np.arange(1.0, 100)
    score = stats.lognorm.ppf(percentile / 100, 0.8, 70, 20)
    assert np.abs(expected_percentile(score, percentile, 12) - percentile).max() < 15


@given(st.lists(st.tuples(st.integers(60, 140), st.integers(0, 100)), min_size=1, max_size=40))
def test_the_curve_never_falls_and_ignores_the_order_of_records(pairs):
    score, percentile = np.array(pairs, dtype=float).T
    curve = expected_percentile(score, percentile, 12)
    assert pd.Series(curve, score).sort_index().is_monotonic_increasing
    assert (expected_percentile(score[::-1], percentile[::-1], 12) == curve[::-1]).all()
