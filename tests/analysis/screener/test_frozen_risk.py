"""Two school years with real fits: the second is scored before it has any outcome."""

import shutil

import pandas as pd
import pytest

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.engine.graph import pinning
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.resolver import Resolver
from support.workspaces import Site

pytestmark = pytest.mark.long
ONE_TERM = {"students": 150, "year_levels": ("year1",)}
COHORT = "2025.year1"


def freeze(site, name):
    """As the command does, in a catalogue without the speed models."""
    needed = Resolver(site.workspace, CATALOGUE).with_upstream(["screener_risk"], None)
    recipes = {state.asset: CATALOGUE.recipes[state.asset] for state in needed}
    catalogue = Catalogue(*recipes.values(), CATALOGUE.recipes["outcome_pack_b"])
    return pinning.freeze(site.workspace, catalogue, "2025", name)


def test_a_risk_model_is_frozen_when_it_can_be_and_scores_the_next_year(tmp_path):
    site = Site.simulated(tmp_path / "site", terms=("2025-T1",), **ONE_TERM)
    inbox = site.root / "inbox"
    for kind in ("pat", "ratings"):
        (inbox / kind).rename(tmp_path / kind)

    site.run("second_looks", "screener_risk")
    assert site.status()["screener_risk", COHORT]["status"] == "skipped"
    assert not any("screener_risk" in place for place in freeze(site, "early").versions)

    site.change_policy("calibration.frozen", {"2025": "early"})
    for kind in ("pat", "ratings"):
        (tmp_path / kind).rename(inbox / kind)
    site.run("screener_risk", "school_lists", "second_looks")
    assert set(site.export("screener_risk")["fitted_on"]) == {"other_schools"}
    lists = site.export("school_lists")
    assert lists["second_look"].notna().equals(lists["band"].notna())
    freeze(site, "whole")

    later = Site.simulated(tmp_path / "later", seed=1, terms=("2026-T1",), **ONE_TERM)
    shutil.move(later.root / "inbox/responses/2026-T1", inbox / "responses")
    site.change_policy("calibration.frozen", {"2025": "early", "2026": "whole"})
    site.run("screener_risk")
    scored = site.export("screener_risk", "--partition", "2026")
    scored = scored.merge(
        pd.read_csv(later.root / "truth/outcomes.csv")[["student_id", "below_p25"]]
    )
    assert len(scored) > 140 and set(scored["fitted_on"]) == {"frozen"}
    risk = scored.groupby("below_p25")["p_below_p25"].mean()
    assert risk[True] > 2 * risk[False]
