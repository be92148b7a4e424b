"""The rules on sittings leave other people's sound data alone, and work on real children."""

import numpy as np
import pytest

from rt_platform.achievement.bands import band_term
from rt_platform.achievement.m0 import score_m0
from rt_platform.achievement.sittings import sittings_of
from rt_platform.achievement.tables import AT_RISK
from rt_platform.expectations.validation import validate
from support.direct import Direct, catalogue_of
from support.public import CLEAN_ROWS

pytestmark = pytest.mark.shared


def settled(source, root):
    site = Direct.copy_of(source, root)
    site.catalogue = catalogue_of("live_bands")
    assert site.settle(validate) == []
    return site


@pytest.mark.parametrize("name", [*CLEAN_ROWS, "abacus", "verification"])
def test_no_public_data_set_is_blocked_or_loses_a_band(shared_data, tmp_path, name):
    bands = settled(shared_data / name, tmp_path / name).table("live_bands")
    assert bands["band"].notna().all() and not bands["provisional"].any()
    assert not bands["left_out"].str.contains("stopped").any()


def test_real_classes_that_come_first_are_retested_or_are_stopped(shared_data, tmp_path):
    site, term = settled(shared_data / "abacus", tmp_path / "abacus"), "2025-T4"
    policy, roster = site.workspace.read_policy(), site.table("roster")
    before, final = (site.table("live_bands", within) for within in ("2025-T1", term))
    final, rows = final.set_index("student_id")["band"], site.table("responses", term)
    classes = roster.set_index("student_id")["class_id"]
    rows = rows.assign(class_id=rows["student_id"].astype("str").map(classes))

    def banded(own):
        scores = score_m0(own, policy, sittings=sittings_of(own, policy))
        children = band_term(scores, policy, term, roster, before).children
        return children.dropna(subset="band").set_index("student_id")["band"]

    def differ(bands):
        return bands.isin(AT_RISK) != final[bands.index].isin(AT_RISK)

    rng, first = np.random.default_rng(1), []
    for _, level in roster.groupby("year_level"):
        for _ in range(10):
            order = rng.permutation(level["class_id"].unique())
            ids = level.set_index("class_id").loc[order, "student_id"][:25]
            first.append(differ(banded(rows[rows["student_id"].isin(ids)])).mean())
    flagged = before["student_id"][before["band"].isin(AT_RISK)]
    retest = banded(rows[rows["student_id"].isin(flagged)])
    kept = retest[final[retest.index].isin(AT_RISK)].isin(AT_RISK)
    place = rows.groupby(["student_id", "probe"], observed=True)["score"].cumcount()
    moved = []
    for name in classes.unique():
        bands = banded(rows[(rows["class_id"] != name) | (place < 3)])
        others = bands[classes[bands.index] != name]
        moved.append((others != final[others.index]).mean())
    assert np.mean(first) < 0.05
    assert (kept.sum(), len(kept)) == (15, 17)
    assert np.mean(moved) < 0.015 and max(moved) < 0.04
