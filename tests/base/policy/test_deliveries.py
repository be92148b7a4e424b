import pytest

from rt_platform.base.policy.loading import parse_policy
from rt_platform.errors import PolicyError

TIMED = {"family": "f", "timing": "timed"}
FORM = {"probe": "AADD", "year_level": "year1", "term": "2025-T3"}


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"responses": {"columns": {"Identifier": "student_id"}}}, "responses.columns.Identifier"),
        ({"pat": {"constants": {"rating": 3}}}, "pat.constants.rating"),
        ({"roster": {"columns": {"sex": "Gender"}}}, "roster.columns.sex"),
        ({"withdrawn": {"constants": {"student_id": "1"}}}, "withdrawn.constants"),
        ({"ratings": {"encoding": "ansi-ish"}}, "ratings.encoding"),
        ({"pat": {"layouts": [{"files": "("}]}}, "pat.layouts.0.files: it is not a regular"),
        ({"pat": {"layouts": [{"title": "(?P<school>.+)"}]}}, "a group named school,"),
        ({"roster": {"layouts": [{"files": "(?P<student_id>.+)"}]}}, "a group named student_id"),
        ({"pat": {"layouts": [{"constants": {"rating": 3}}]}}, "pat.layouts.0.constants.rating"),
        ({"pat": {"layouts": [{"rt_unit": "ms"}]}}, "pat.layouts.0.rt_unit: unknown key"),
        ({"responses": {"layouts": [{"wide": {"rt": "(?P<item_id>.+)"}}]}}, "pattern for score"),
        ({"responses": {"layouts": [{"wide": {"score": ".+"}}]}}, "needs a group"),
        ({"pat": {"columns": {"se": []}}}, "pat.columns.se: "),
        ({"ratings": {"labels": {"A": 6}}}, "ratings.labels.A must be from 1"),
        ({"ratings": {"labels": {"A": 5, "a": 4}}}, "two labels differ only in case"),
        ({"ratings": {"encoding": "hex"}}, "ratings.encoding"),
        ({"responses": {"subgroups": ["Family"]}}, "Family is already a column"),
        ({"responses": {"subgroups": ["sex", "Sex"]}}, "Sex is already a column"),
        ({"responses": {"min_median_rt_sec": 400}}, "less than max_median_rt_sec"),
        ({"responses": {"legacy_forms": [FORM | {"probe": "ADD"}]}}, '"ADD", which [probes]'),
        ({"responses": {"legacy_forms": [FORM | {"year_level": "y"}]}}, "[year_levels] lacks"),
        (
            {"responses": {"set_aside": [{"file": "a.csv", "reason": "r", "approved_by": "a"}]}},
            "responses.set_aside.0.file",
        ),
        ({"year_levels": {"a": {"aliases": ["Y 1"]}, "y1": {}}}, "both answer to"),
        ({"probes": {"A": TIMED, "B": TIMED | {"aliases": ["a"]}}}, "both answer to"),
        ({"probes": {"A": TIMED | {"family": "theta"}}}, "probes.A.family"),
        ({"probes": {"A": TIMED | {"scoring": "continuous"}}}, "must be scored 0 or 1"),
        ({"rapid": {"time_bands_sec": [2, 1]}}, "rapid.time_bands_sec"),
        ({"monitoring": {"planned_probes": {"year1": {"T1": ["X"]}}}}, '"X", which [probes]'),
    ],
)
def test_an_impossible_layout_or_screener_is_refused_by_name(values, words):
    with pytest.raises(PolicyError) as caught:
        parse_policy(values)
    assert words in str(caught.value)


def test_the_default_legacy_form_does_not_bind_a_users_own_probes():
    assert list(parse_policy({"probes": {"A": TIMED}}).probes) == ["A"]


def test_a_subgroup_may_have_its_own_header_in_responses_and_the_roster():
    layout = {"columns": {"sex": "Gender"}}
    policy = parse_policy({"responses": layout | {"subgroups": ["sex"]}, "roster": layout})
    assert policy.roster.columns == {"sex": "Gender"}
