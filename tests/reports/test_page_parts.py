"""Numbers, names, drawings, assumptions and the search for ids."""

import xml.etree.ElementTree as ET

import pandas as pd
import pytest

from rt_platform.base.policy.assumptions import assumptions
from rt_platform.base.policy.loading import parse_policy
from rt_platform.reports import cells, names
from rt_platform.reports.identifiers import holds_an_id, readable_text
from rt_platform.reports.outcome_packs import distributions
from rt_platform.reports.response_times import bands, generalisation
from rt_platform.reports.response_times.not_reached import reach_figure

HOSTILE = '</svg><script>a</script> $\\frac{$ "id="x" 数'


def hostile_figure():
    probes = {"year_level": "year1", "term": "2025-T1", "n_students": 40, "trailing_rate": 0.5}
    return reach_figure(pd.DataFrame([{"probe": HOSTILE, **probes}]))


def test_a_probes_name_is_drawn_as_typed_and_never_as_markup_or_mathematics():
    drawing = ET.fromstring(hostile_figure().svg().replace("xlink:", ""))
    assert HOSTILE in "".join(text.text for text in drawing.iter("text"))
    assert not list(drawing.iter("script"))


def test_a_figure_is_drawn_alike_each_time_whatever_matplotlibs_settings():
    import matplotlib

    first = hostile_figure().svg()
    with matplotlib.rc_context({"axes.facecolor": "red"}):
        assert hostile_figure().svg() == first


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (cells.number(-0.001), "0.00"),
        (cells.number(-1234.5, 1), "−1,234.5"),
        (cells.number(float("nan")), "–"),
        (cells.percent(0.001), "<1%"),
        (cells.percent(0.999), ">99%"),
        (cells.percent(1), "100%"),
        (cells.estimate(0.5, -0.25, 1), "0.50 (−0.25 to 1.00)"),
        (
            names.parameter("cor[theta,arithmetic]"),
            "Correlation of achievement with arithmetic speed",
        ),
        (names.plain("slowest_5 in missing_number."), "slowest 5% of times in missing number."),
        (names.plain("Set evidence.sign_off.j2b."), "Set evidence.sign_off.j2b."),
    ],
)
def test_numbers_and_names_read_plainly(shown, expected):
    assert str(shown) == expected


@pytest.mark.parametrize(
    ("page", "student_id", "found"),
    [
        ("<td>2025-T1/s-7q00123_resit.csv</td>", "S-7Q00123", True),
        ('<svg aria-label="Panels: 0048213.">', "0048213", True),
        ("<p>O&#39;Neil 12</p>", "O'Neil 12", True),
        ("<p>S-7Q001234</p>", "S-7Q00123", False),
        ('<path d="M 48213 0"/><td>48,213</td>', "48213", False),
        ("<p>School year 2025, below P25</p>", "2025", False),
    ],
)
def test_an_id_is_found_in_text_and_not_mistaken_for_a_number(page, student_id, found):
    assert holds_an_id(readable_text(page), pd.Series([student_id])) is found


@pytest.mark.parametrize(("under_m0", "established"), [(47, False), (90, True)])
def test_the_bands_are_called_harder_on_slow_children_only_beyond_chance(under_m0, established):
    # Wilson's interval for 41 of 317 ends at 17.1%, which is 54 children.
    slowest = pd.DataFrame({"score": ["m0", "a2"], "n": [under_m0, 41]}).assign(
        group="Year 1", speed_quintile=1, band="high_risk", n_accurate=0, n_total=317
    )
    assert bands.finding(bands.at_risk(slowest)).established is established


def test_the_children_past_the_limit_of_days_are_drawn_as_they_are_counted():
    days = [20] * 80 + [140] * 3 + [150] * 8 + [151] * 4 + [250] * 7
    children = pd.DataFrame({"pat_distance_days": days, "pack": "B", "year_level": "year1"})
    bars = distributions.timing_figure(children, 150).chart.data.set_index("label")["value"]
    assert bars.dropna().to_dict() == {"0 to 30": 78, "121 to 150": 13, "Over 150": 13}


def test_a_term_scored_on_too_few_children_has_no_say_in_whether_a_calibration_holds():
    terms = pd.DataFrame({"term": ["2025-T1", "2025-T3"], "n_scored": [4, 118]}).assign(
        group="Year 1", family="arithmetic", n=120, correlation=[0.2, 0.98], mean_abs_shift=0.03
    )
    results = {"temporal_generalisation": terms.assign(flag_changed=0.04, profile_changed=0.11)}
    _, table, finding = generalisation.SECTIONS[1].compose(results)
    assert [[str(cell) for cell in row[3:]] for row in table.rows] == [
        ["10 or fewer", "–", "–", "under 10%", "too few"],
        ["≈118 (over 90%)", "0.980", "0.030", "under 10%", "11%"],
    ]
    assert finding.established and "could not be scored" in finding.grounds


def test_assumptions_are_the_marked_keys_at_any_depth_with_the_policys_values():
    policy = parse_policy({"model_checks": {"predictive": {"tolerance": 0.05}}})
    found = {one.key: (one.value_in(policy), one.default) for one in assumptions(["model_checks"])}
    assert found["model_checks.predictive.tolerance"] == (0.05, 0.02)
    assert "model_checks.prior_sensitivity_threshold" not in found
