import tomllib

import pytest

from rt_platform.base.policy.loading import load_policy, parse_policy
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.selection import values_of
from rt_platform.base.policy.template import render_policy
from rt_platform.errors import PolicyError


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "policy.toml").write_text(text, encoding=encoding)
    return load_policy(tmp_path / "policy.toml")


def test_a_new_policy_spells_out_the_defaults_and_hashes_like_an_empty_one(tmp_path):
    written, keys = load(tmp_path, render_policy(Policy())), list(Policy.model_fields)

    assert str(values_of(written, keys)) == str(values_of(load(tmp_path, ""), keys))


def test_a_policy_with_entries_of_every_shape_is_written_as_it_reads():
    policy = parse_policy(
        {
            "responses": {
                "columns": {"rt": 'Answer "Duration"'},
                "layouts": [
                    {"files": r"(?P<probe>\w+)", "columns": {"rt": ["a", "b"]}, "sheets": ["A"]},
                    {"wide": {"score": "(?P<item_id>.+)"}, "rt_unit": "ms"},
                ],
                "set_aside": [{"file": "2025-T3/a.csv", "reason": "r", "approved_by": "Data lead"}],
            },
            "cohorts": {"2025-late": ["2025-T3", "2025-T4"]},
            "calendar": {"timezone": "Australia/Perth", "due": {"2025-T3": "2025-09-30"}},
        }
    )

    assert parse_policy(tomllib.loads(render_policy(policy))) == policy


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[responses]\nroundng = 'floor'", "responses.roundng: unknown key"),
        ("[responses]\nrounding = 'up'", "responses.rounding"),
        ("[probes.X]\nfamily = 'f'\ntiming = 'timed'\ncap_sec = -1", "probes.X.cap_sec"),
        ("[probes.X]\nfamily = 'f'", "probes.X.timing: this key is required"),
        ("[year_levels.'../up']", "year_levels.../up"),
        ("[cohorts]\nboth = ['2025-T4', '2026-T1']", "cohorts.both"),
        ("[cohorts]\n2025 = ['2025-T4']", "cohorts.2025"),
        ("[calendar]\ntimezone = 'Mars/Olympus'", "calendar.timezone"),
        ("[calendar]\nwebhook = 'file:///etc'", "calendar.webhook"),
        ("[responses]\nrounding = “floor”", "line 2"),
    ],
)
def test_a_fault_in_the_policy_is_named(tmp_path, text, named):
    with pytest.raises(PolicyError) as raised:
        load(tmp_path, text)

    assert named in str(raised.value)


def test_a_table_of_probes_replaces_the_default_one_and_a_byte_order_mark_is_harmless(tmp_path):
    policy = load(tmp_path, "[probes.X]\r\nfamily = 'f'\r\ntiming = 'timed'", "utf-8-sig")

    assert list(policy.probes) == ["X"]
