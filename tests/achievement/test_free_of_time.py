"""No recorded time enters a live band or A2, by the graph's shape and by its results."""

import dagster as dg
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rt_platform.achievement.bands import band_term
from rt_platform.achievement.m0 import score_m0
from rt_platform.achievement.tables import LIVE_BANDS
from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.wiring.graph import graph_definitions
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.frames import conform
from rt_platform.contract.responses import build_responses
from rt_platform.contract.tables import RESPONSES
from support.achievement import TERM, sitting
from support.contract import delivered
from support.workspaces import Site

TIME_FREE = ("live_bands", "fit_a2", "not_reached_scores")
_rng = np.random.default_rng(5)
EXPORT = pd.concat(
    sitting(f"KID{child:02d}", "MQ1-10", _rng.random(_rng.integers(2, 9)) < 0.7)
    for child in range(32)
).assign(year_level="foundation", rt=4)
TIMES = st.one_of(
    st.floats(), st.integers(-5, 10**7), st.sampled_from(["", "NA", "slow", "00:04", "4,5"])
)


def upstream_of(asset):
    graph = graph_definitions().resolve_asset_graph()
    return {key.path[-1] for key in dg.AssetSelection.assets(asset).upstream().resolve(graph)}


@pytest.mark.parametrize("asset", TIME_FREE)
def test_nothing_that_interprets_time_is_upstream(asset):
    recipes = CATALOGUE.recipes
    upstream = upstream_of(asset) & recipes.keys()
    assert {"responses", asset} <= upstream
    assert upstream <= {"roster", "responses", "score_m0", "item_reach", asset}
    assert not any(recipes[name].interprets_time for name in upstream)


@pytest.mark.parametrize(
    "asset", ["school_lists", "second_looks", "screener_risk", "band_accuracy"]
)
def test_no_time_reaches_a_school_list_the_risk_model_or_the_bands_accuracy(asset):
    upstream = upstream_of(asset) & CATALOGUE.recipes.keys()
    assert {"responses", "live_bands"} <= upstream
    for name in upstream:
        assert not CATALOGUE.recipes[name].interprets_time
        test_no_time_column_is_read(name)


@pytest.mark.parametrize("asset", ["item_analysis", "band_reliability", "growth"])
def test_no_time_reaches_what_judges_items_reliability_and_growth(asset):
    for recipe in (CATALOGUE.recipes[n] for n in upstream_of(asset) & CATALOGUE.recipes.keys()):
        assert not recipe.interprets_time
        for read in recipe.reads:
            assert "rt_sec" not in (read.columns or CATALOGUE.tables[read.table].column_names)


def test_that_walk_of_the_graph_does_find_time_where_it_is():
    assert {"clean_rt_rows", "fit_t1b"} <= upstream_of("bands_by_speed")


@pytest.mark.parametrize("asset", [*TIME_FREE, "score_m0", "item_reach"])
def test_no_time_column_is_read(asset):
    for read in CATALOGUE.recipes[asset].reads:
        columns = read.columns or CATALOGUE.tables[read.table].column_names
        assert not {"rt_sec", "time_fault"} & set(columns)


@pytest.fixture(scope="module")
def bands_from(tmp_path_factory):
    def bands_from(*exports):
        policy = Policy()
        files = {f"{n}.csv": export.to_csv(index=False) for n, export in enumerate(exports)}
        sources = delivered(tmp_path_factory.mktemp("inbox"), files)
        read = build_responses(sources, policy, lambda ids: ids.isin([])).tables["responses"]
        scores = score_m0(conform(RESPONSES, read), policy)
        return conform(LIVE_BANDS, band_term(scores, policy, TERM).children)

    return bands_from


@pytest.fixture(scope="module")
def original(bands_from):
    bands = bands_from(EXPORT)
    assert bands["band"].nunique() == 3
    return bands


def retimed(times):
    return EXPORT.assign(rt=np.resize(np.array(times, dtype=object), len(EXPORT)))


@settings(max_examples=20)
@given(st.lists(TIMES, min_size=1, max_size=40))
def test_no_change_to_recorded_times_moves_a_band(bands_from, original, times):
    pd.testing.assert_frame_equal(bands_from(retimed(times)), original)


@settings(max_examples=20)
@given(st.floats(0.05, 1), st.integers(0, 99), st.just([4]) | st.lists(TIMES, min_size=1))
def test_rows_delivered_twice_move_no_band_whatever_their_times(
    bands_from, original, share, seed, times
):
    again = retimed(times).sample(frac=share, random_state=seed)
    pd.testing.assert_frame_equal(bands_from(EXPORT, again, EXPORT), original)


@pytest.mark.parametrize("broken", [EXPORT.assign(rt="slow"), EXPORT.drop(columns="rt")])
def test_a_broken_time_column_blocks_the_clean_rows_and_lets_the_bands_through(
    tmp_path, original, broken
):
    site = Site.empty(tmp_path)
    site.deliver(f"responses/{TERM}/export.csv", broken)
    site.build("live_bands", "clean_rt_rows", expect=1)
    assert site.status()["clean_rt_rows", TERM]["status"] == "blocked"
    assert site.export("live_bands")["band"].tolist() == original["band"].tolist()
