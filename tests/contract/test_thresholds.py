from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from rt_platform.contract import time_bands
from rt_platform.contract.thresholds import percentiles
from support.contract import Given


def clean_rows(times, term="2025-T3"):
    """`times` maps (family, probe, item) to its recorded times."""
    rows = [
        (term, f"K{student}", *item, student % 2, float(time))
        for item, recorded in times.items()
        for student, time in enumerate(recorded)
    ]
    columns = ["term", "student_id", "family", "probe", "item_id", "score", "rt_sec"]
    return pd.DataFrame(rows, columns=columns)


def flagged(rows, **options):
    inputs = Given(tables={"clean_rt_rows": rows}, **options)
    return inputs.build("item_p05_thresholds", "rapid_flags", "accuracy_by_time_band")


def test_percentiles_are_type_7_at_every_size():
    rng = np.random.default_rng(1)
    times = {("f", "p", f"{n:03}"): rng.lognormal(1.6, 0.5, n) for n in range(1, 130)}
    found = percentiles(clean_rows(times), ["item_id"], "item")
    expected = [np.percentile(recorded, [4, 5, 6], method="linear") for recorded in times.values()]
    np.testing.assert_allclose(found[["item_p04_rt", "item_p05_rt", "item_p06_rt"]], expected)


def test_j2b_flags_times_up_to_the_lesser_of_the_items_and_the_familys_percentile():
    times = {
        ("f", "p", "quick"): range(1, 22),  # p05 is the 2nd of 21: 2 s
        ("f", "q", "quick"): range(11, 31),  # another probe's item: 11.95 s
        ("g", "r", "thin"): [7, 9],
    }
    tables = flagged(clean_rows(times))
    items = tables["item_p05_thresholds"]
    assert items["item_p05_rt"].tolist() == pytest.approx([2, 11.95, 7.1])
    assert items["family_p05_rt"].tolist() == pytest.approx([3, 3, 7.1])  # the 3rd of 41
    assert items["threshold"].tolist() == pytest.approx([2, 3, 7.1])
    assert items["flagged_rate"].tolist() == pytest.approx([2 / 21, 0, 1 / 2])
    flags = tables["rapid_flags"]
    assert sorted(flags.loc[flags["rapid_j2b"], "rt_sec"]) == [1, 2, 7]
    assert sorted(flags.loc[flags["rapid_j2a"], "rt_sec"]) == [1, 2]
    assert set(flags["use"]) == {"shadow_only_not_for_live_bands"}


def test_a_tie_at_the_percentile_is_reported_under_both_alternatives_and_by_term():
    early = clean_rows({("f", "p", "i"): [1] * 5 + [2] * 7 + [5] * 38}, "2025-T1")
    late = clean_rows({("f", "p", "i"): [5] * 51})
    tables = flagged(pd.concat([early, late], ignore_index=True))
    family = tables["item_p05_thresholds.families"].iloc[0]
    assert (family.family_p04_rt, family.family_p06_rt, family.tie_sensitive) == (1, 2, True)
    assert (family.flagged_rate_lower, family.flagged_rate_upper) == (5 / 101, 12 / 101)
    assert tables["item_p05_thresholds.by_term"]["flagged_rate"].tolist() == [12 / 50, 0]
    bins = tables["item_p05_thresholds.distribution"][["rt_to", "n", "n_flagged"]]
    assert bins.to_numpy().tolist() == [[1, 5, 5], [2, 7, 7], [5, 89, 0]]


def test_frozen_thresholds_stay_and_a_new_item_takes_its_familys():
    first = flagged(clean_rows({("f", "p", "a"): range(1, 22), ("f", "p", "b"): range(11, 31)}))
    later = clean_rows({("f", "p", "a"): [1, 1, 1, 9], ("f", "p", "new"): [1, 3, 4, 9]})
    items = flagged(later, frozen=SimpleNamespace(table=first.get))["item_p05_thresholds"]
    assert items["threshold"].tolist() == [2, 3]
    assert items["item_p05_rt"].isna().tolist() == [False, True]
    assert items["flagged_rate"].tolist() == [3 / 4, 2 / 4]


def test_a_frozen_threshold_is_not_applied_to_a_probe_whose_items_changed():
    first = flagged(clean_rows({("f", "p", "a"): range(1, 22)}))
    later = clean_rows({("f", "p", "a"): [1, 9], ("f", "p", "new"): range(21, 42)})
    items = flagged(later, frozen=SimpleNamespace(table=first.get))["item_p05_thresholds"]
    assert items["threshold"].tolist() == [2, 22]


def test_a_time_on_a_bands_upper_end_is_inside_it():
    bands = flagged(clean_rows({("f", "p", "a"): [1, 1.5, 2, 40, 41]}))["accuracy_by_time_band"]
    assert bands[["band", "n", "n_correct"]].to_numpy().tolist() == [
        ["up to 1 s", 1, 0],
        ["over 1 to 2 s", 2, 1],
        ["over 20 to 40 s", 1, 1],
        ["over 40 s", 1, 0],
    ]


@pytest.mark.parametrize("copies", [1, 10])
def test_the_interval_is_wilsons_and_a_students_repeated_answer_does_not_narrow_it(copies):
    rows = pd.DataFrame({"family": "f", "student_id": range(200), "score": [1] * 50 + [0] * 150})
    found = time_bands.accuracy(pd.concat([rows] * copies), ["family"]).iloc[0]
    wilson = binomtest(50, 200).proportion_ci(method="wilson")
    assert (found.q025, found.q975) == pytest.approx(tuple(wilson), abs=3e-4)
