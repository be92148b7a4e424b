"""Faults in a file that show only when a group of children is set beside its year level.

Each function gives a frame for a rule to judge, with `is_accepted` from the policy. `sittings` are
those of `sittings_of`. No time is read.
"""

import numpy as np
import pandas as pd

from rt_platform.achievement.item_statistics import LEAST_CHILDREN, correlations, term_items
from rt_platform.achievement.sittings import GROUPS, LEAST_IN_A_GROUP, PLACES, PROBE, members
from rt_platform.base.inputs.coded import codes, is_among
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.frames import decoded, group_numbers

COMMON_ANSWERS = 0.05  # of a probe's children; a child may well give such answers twice


def group_evidence(
    responses: pd.DataFrame,
    sittings: pd.DataFrame,
    earlier: pd.DataFrame,
    policy: Policy,
    term: str,
) -> dict[str, pd.DataFrame]:
    """The frames of all the rules on a term's groups, by name."""
    return {
        "group_scores": scores_beside_others(sittings, policy, term),
        "group_repeats": repeats_of_earlier_terms(sittings, earlier, policy, term),
        "probe_keys": keys_by_probe(term_items(responses, policy), sittings, policy, term),
    }


def scores_beside_others(
    sittings: pd.DataFrame, policy: Policy, term: str, issued: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Each group's right answers on each probe, and those expected at the others' accuracy.

    The others are the rest of its year level or, for a late file, the `issued` sittings.
    """
    sums = ["n_children", "n_scored", "points"]
    groups = _by_group(sittings, sums[1:])
    level = (sittings if issued is None else issued).assign(n_children=1).groupby(PROBE)[sums].sum()
    totals = groups[PROBE].join(decoded(level.reset_index()).set_index(PROBE), on=PROBE)[sums]
    others = totals - groups[sums] if issued is None else totals
    accuracy = (others["points"] / others["n_scored"]).where(
        others["n_children"] >= LEAST_IN_A_GROUP
    )
    # Where nobody else has a right answer, there is nothing to expect, and none is still a fault.
    has_no_yardstick = ~(accuracy > 0)
    return groups.assign(
        others_accuracy=accuracy,
        expected=groups["n_scored"] * accuracy,
        share_of_expected=groups["points"] / (groups["n_scored"] * accuracy),
        n_wrong=groups["n_scored"] - groups["points"],
        points_unmatched=groups["points"].where(has_no_yardstick),
        others=(accuracy * 100).round().map("{:.0f}%".format).mask(accuracy.isna(), "no answers"),
        is_accepted=policy.responses.accepts("scores_are_alive", groups, term),
    )


def repeats_of_earlier_terms(
    sittings: pd.DataFrame, earlier: pd.DataFrame, policy: Policy, term: str
) -> pd.DataFrame:
    """The groups in which any child has the very items and scores of an `earlier_term`.

    `earlier` is responses.sittings of those terms. A file that is sent again brings back whole
    classes, and a retest does not, so `n_sent_again` counts only children whose class is back.
    """
    key = ["student_id", "probe", "checksum"]
    now = sittings.loc[sittings["checksum"].isin(earlier["checksum"]), key]
    if now.empty:
        return now
    now = decoded(now).reset_index(names="sitting")
    same = now.merge(decoded(earlier[earlier["checksum"].isin(now["checksum"])]), on=key)
    same = same.sort_values("term").drop_duplicates("sitting", keep="last").set_index("sitting")
    then = decoded(earlier[earlier["term"].isin(same["term"].unique())])
    then = then.assign(is_back=is_among(then["student_id"], sittings["student_id"]))
    place = ["term", "year_level", "school_id", "class_id"]
    back = then.groupby(place, dropna=False)["is_back"].mean().reset_index()
    same["back"] = same[place].merge(back, how="left")["is_back"].to_numpy()
    is_whole = (same["back"] >= policy.bands.final_share) | same["school_id"].isna()

    sittings = sittings if len(same) else sittings[:0]
    probe = group_numbers(sittings, PROBE)
    n_alike = sittings.groupby([probe, "checksum"])["checksum"].transform("size")
    is_rare = (n_alike - 1) <= COMMON_ANSWERS * n_alike.groupby(probe).transform("size")
    is_telling = is_rare & (sittings["points"] < sittings["n_scored"])
    counted = sittings.assign(
        n_telling=is_telling,
        n_same=is_telling & sittings.index.isin(same.index),
        n_sent_again=is_telling & sittings.index.isin(same.index[is_whole]),
        earlier_term=same["term"],
    )
    groups = _by_group(counted, ["n_telling", "n_same", "n_sent_again"], "earlier_term")
    groups = groups[groups["n_same"] > 0]
    return groups.assign(
        share_same=groups["n_same"] / groups["n_telling"],
        share_sent_again=groups["n_sent_again"] / groups["n_telling"],
        is_accepted=policy.responses.accepts("sittings_are_new", groups, term),
    )


def keys_by_probe(
    items: pd.DataFrame, sittings: pd.DataFrame, policy: Policy, term: str
) -> pd.DataFrame:
    """The share of each probe's items whose keys look wrong. `items` are those of `term_items`.

    A reversed probe's items agree with one another, which hides them in a small year level. So the
    probe is also set beside the children's others: `z_others` is that correlation, in its SEs.
    """
    judged = items[items["n"] >= LEAST_CHILDREN]
    if judged.empty:
        return judged
    is_doubted = judged["flag"].notna() & ~keys_accepted(judged, policy, term)
    counts = is_doubted.groupby([judged[name] for name in PROBE]).agg(n_doubted="sum", n="size")
    own = sittings[["points", "n_scored"]]
    rest = own.groupby(codes(sittings["student_id"])).transform("sum") - own
    accuracy, others = (each["points"] / each["n_scored"] for each in (own, rest))
    by_probe = sittings[[*PROBE, "source_file"]].assign(others=others).groupby(PROBE)
    probes = by_probe.agg(
        source_file=("source_file", "first"),
        n_files=("source_file", "nunique"),
        n_both=("others", "count"),
    )
    both = others.notna()
    r = correlations(by_probe.ngroup()[both], accuracy[both], others[both], len(probes))
    probes = decoded(probes.assign(r_others=r).reset_index()).merge(counts.reset_index(), on=PROBE)
    is_judged = (probes["n_both"] >= LEAST_CHILDREN) & ~keys_accepted(probes, policy, term)
    z = np.arctanh(probes["r_others"].clip(-0.999, 0.999)) * np.sqrt((probes["n_both"] - 3).abs())
    return probes.assign(
        share_doubted=probes["n_doubted"] / probes["n"],
        z_others=z.where(is_judged),
        files=probes["source_file"].mask(
            probes["n_files"] > 1, probes["source_file"] + " and the term's other files"
        ),
        term=term,
    )


def keys_accepted(items: pd.DataFrame, policy: Policy, term: str) -> pd.Series:
    """To accept a probe's keys is to accept each of its items'."""
    accepts = policy.responses.accepts
    return accepts("answer_keys_look_right", items, term) | accepts(
        "probe_keys_look_right", items, term
    )


def _by_group(sittings: pd.DataFrame, sums: list[str], *firsts: str) -> pd.DataFrame:
    """Sums for each probe and group, with the place that its children share, in words and keys."""
    rows = sittings.assign(n_children=1, **{f"{name}_": codes(sittings[name]) for name in PLACES})
    rows["child"] = codes(rows["student_id"])
    numbers = np.array([members(sittings, keys) for keys in GROUPS])
    kind, at = np.nonzero(numbers >= 0)
    own = rows.iloc[at].groupby(kind * len(rows) + numbers[kind, at], sort=False)
    coded = own[["school_id_", "class_id_", "child"]]
    groups, least, most = decoded(own[[*PROBE, *PLACES, *firsts]].first()), coded.min(), coded.max()
    for name in ("school_id", "class_id"):
        groups[name] = groups[name].where(least[f"{name}_"] == most[f"{name}_"])
    groups = pd.concat([groups, own[["n_children", *sums]].sum(), least["child"]], axis="columns")
    # A school that has a file to itself is one group.
    groups = groups.drop_duplicates([*PROBE, "n_children", "child"], ignore_index=True)
    file, school, in_class = (
        '"' + groups[name].astype("str").str.replace(r'(["\\])', r"\\\1", regex=True) + '"'
        for name in PLACES
    )
    term = 'term = "' + groups["source_file"].astype("str").str.split("/").str[0] + '"'
    where = (term + ", school_id = " + school).fillna("file = " + file)
    return groups.assign(keys=where + (", class_id = " + in_class).fillna(""))
