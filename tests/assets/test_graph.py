"""The graph that Dagster loads, against the files in assets/."""

import linecache
import re
from collections import Counter
from pathlib import Path

import dagster as dg
import pytest

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.wiring.graph import graph_definitions
from rt_platform.engine.graph.recipe import Need

GRAPH = graph_definitions().resolve_asset_graph()
NODES = {node.key.to_user_string(): node for node in GRAPH.asset_nodes}
# What the design fixes, and no new asset changes: each asset here reads at least these.
BACKBONE = {
    "responses": {"deliveries"},
    "clean_rt_rows": {"responses"},
    "rounding_bounds": {"clean_rt_rows"},
    "score_m0": {"responses"},
    "live_bands": {"score_m0"},
    "rapid_flags": {"item_p05_thresholds"},
    "fit_j1": {"rounding_bounds"},
    "pat_records": {"deliveries"},
    "teacher_ratings": {"deliveries"},
    "outcome_pack_a": {"fit_pack_a", "outcome_eligibility"},
    "anchor_benchmark": {"anchor_truth"},
    "report_response_times": {"evidence_gates"},
}


def parents(name):
    return {key.to_user_string() for key in NODES[name].parent_keys}


def test_the_backbone_stands_and_everything_comes_from_the_inbox():
    assert {name: parents(name) & reads for name, reads in BACKBONE.items()} == BACKBONE
    assert [name for name in NODES if not parents(name)] == ["deliveries"]


def test_the_graph_has_few_stages_and_small_groups():
    groups = Counter(node.group_name for node in NODES.values())

    assert len({group.partition("/")[0] for group in groups}) <= 8, "Nest one in wiring/groups.py."
    assert max(groups.values()) <= 12, groups.most_common(1)


@pytest.mark.parametrize("name", sorted(NODES))
def test_an_assets_code_reference_opens_its_declaration_in_its_groups_file(name):
    (place,) = NODES[name].metadata["dagster/code_references"].code_references
    group = CATALOGUE.recipes[name].group if name in CATALOGUE.recipes else "inbox"

    assert re.match(rf"(def )?{name}\b", linecache.getline(place.file_path, place.line_number))
    assert re.search(rf"/assets/{group}(\.py|/\w+\.py)$", place.file_path)


def test_every_recipe_declared_in_assets_is_in_the_graph_and_in_one_job():
    folder = Path(__file__).parents[2] / "assets"
    sources = "".join(path.read_text() for path in folder.rglob("*.py"))
    decorated = set(re.findall(r"^@recipe\(.*?^def (\w+)", sources, re.MULTILINE | re.DOTALL))
    jobs = graph_definitions().jobs
    selected = [key.to_user_string() for job in jobs for key in job.selection.resolve(GRAPH)]

    assert decorated <= CATALOGUE.recipes.keys()
    assert sorted(selected) == sorted(NODES)
    dg.Definitions.validate_loadable(graph_definitions())


def sources_of(asset):
    """Each asset whose rows can reach this one under some policy, and each column that is read.

    A gate is left out: it can stop its reader, which is given none of its rows.
    """
    assets, columns = [asset], set()
    for name in assets:
        for read in CATALOGUE.recipes[name].reads:
            if read.need is not Need.GATE:
                assets += {read.asset} - set(assets)
                columns |= {*(read.columns or CATALOGUE.tables[read.table].column_names)}
    return set(assets), columns


def is_timed(asset):
    assets, columns = sources_of(asset)
    interpreted = any(CATALOGUE.recipes[name].interprets_time for name in assets)
    return interpreted or bool({"rt_sec", "time_fault"} & columns)


@pytest.mark.parametrize("asset", ["live_bands", "risk_gates", "released_bands", "school_lists"])
def test_no_time_reaches_a_band_under_any_release(asset):
    assert not is_timed(asset)


def test_a_release_reaches_a_list_and_never_a_live_band():
    assert {"released_bands", "screener_risk", "risk_gates"} <= sources_of("school_lists")[0]
    assert not {"released_bands", "screener_risk", "school_lists"} & sources_of("live_bands")[0]


def test_what_time_adds_to_a_list_is_a_label_and_its_words():
    fillers = [recipe for recipe in CATALOGUE.recipes.values() if recipe.fills == "school_lists"]
    (table,) = (recipe.tables[0] for recipe in fillers if is_timed(recipe.name))

    assert set(table.column_names) - set(table.key) == {
        *("profile", "profile_families", "meaning", "teacher_action", "misuse_warning")
    }
