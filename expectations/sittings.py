"""Checks that each file, school and class had a sound sitting. None of them reads a time."""

from rt_platform.achievement.item_statistics import SURE
from rt_platform.achievement.sittings import LEAST_IN_A_GROUP
from rt_platform.base.policy.model import Policy
from rt_platform.expectations.rule import Expect, Rule, between, never


def _unaccepted(*expectations: Expect) -> list[Expect]:
    return [each.where("is_accepted", "==", False) for each in expectations]


def _scores_are_alive(policy: Policy) -> list[Expect]:
    limits = policy.bands.sittings
    many = ("n_scored", ">=", limits.min_answers_alike)
    return _unaccepted(
        between("share_of_expected", limits.min_right_share, None).where(
            "expected", ">=", limits.min_expected_right
        ),
        never("n_wrong", [0])
        .where(*many)
        .where("others_accuracy", "<=", 1 - limits.min_others_wrong),
        never("points_unmatched", [0]).where(*many),
    )


def _few(share: str, n: str) -> Expect:
    return between(share, None, 0.5).where(n, ">=", LEAST_IN_A_GROUP)


def _or_decide(check: str) -> str:
    return (
        "To go on without those rows, put the keys in brackets under [[responses.set_aside]] in "
        "policy.toml, with a reason and approved_by. If they are right, put the same under "
        f'[[responses.accepted]], with check = "{check}".'
    )


_REPEATED = (
    "{source_file}: on {probe} in {year_level}, {n_same:,} of a group's {n_children:,} children "
    "have the very items and scores that they had in {earlier_term} [{keys}]."
)

SCORES_ARE_ALIVE = Rule(
    "scores_are_alive",
    ("responses",),
    "No file, school or class has far fewer right answers than the others, or none wrong.",
    "group_scores",
    _scores_are_alive,
    "{source_file}: on {probe} in {year_level}, {n_children:,} children have {points:,.0f} of "
    '{n_scored:,} answers right, against {others} for the rest [{keys}, probe = "{probe}"].',
    f"Have the scores exported again. {_or_decide('scores_are_alive')}",
)
SITTINGS_ARE_NEW = Rule(
    "sittings_are_new",
    ("responses",),
    "No file, school or class has come again from an earlier term.",
    "group_repeats",
    _unaccepted(_few("share_sent_again", "n_sent_again")),
    _REPEATED,
    f"Ask for this term's export. {_or_decide('sittings_are_new')}",
)

RULES = (
    SCORES_ARE_ALIVE,
    SITTINGS_ARE_NEW,
    Rule(
        "retests_are_new",
        ("responses",),
        "Children who alone of their class sat again did not give their earlier answers.",
        "group_repeats",
        _unaccepted(_few("share_same", "n_same").where("share_sent_again", "<=", 0.5)),
        _REPEATED,
        "The rest of their classes have not come again, so they are banded as a retest. Ask the "
        "school whether it sent the right rows.",
        blocking=False,
    ),
    Rule(
        "probe_keys_look_right",
        ("responses",),
        "No probe behaves as if its right and wrong answers were reversed.",
        "probe_keys",
        lambda policy: [
            between("share_doubted", None, policy.bands.sittings.max_wrong_key_share).where(
                "n_doubted", ">", 1
            ),
            between("z_others", -SURE, None),
        ],
        "{files}: {probe} in {year_level} looks reversed. The keys of {n_doubted} of its {n} items "
        "look wrong, and its correlation with any other probes is {r_others:.2f} "
        '[term = "{term}", year_level = "{year_level}", probe = "{probe}"].',
        f"Have the probe rescored. {_or_decide('probe_keys_look_right')}",
    ),
)
