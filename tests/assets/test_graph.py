"""The graph that Dagster loads, against the files in assets/."""

import linecache
import re
from collections import Counter
from pathlib import Path

import dagster as dg
import pytest

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.assets.wiring.graph import graph_definitions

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
