"""Responses for the context recipes, written by hand or simulated, without a store."""

import json

import pandas as pd

from rt_platform.achievement.not_reached.reach import item_reach
from rt_platform.base.policy.model import Policy
from rt_platform.simulation.workspace import simulate_workspace

TERM = "2025-T1"


def delivered(rows):
    """Rows as `responses` holds them, with the columns that were left out filled in."""
    usual = {"year_level": "year1", "term": TERM, "probe": "P", "position": 1, "score": 1.0}
    usual |= {"is_attempted": True, "is_practice": False, "skipped_as": None}
    return rows.assign(**{name: value for name, value in usual.items() if name not in rows})


def simulated_term(built_once):
    """The inputs of the term recipes by table name, their policy, and the truth by file name."""

    def simulate(root):
        keys = simulate_workspace(root, 400, year_levels=["year1"], terms=[TERM], outcomes=False)
        (root / "policy.json").write_text(json.dumps(keys))

    root = built_once("context", simulate)
    policy = Policy.model_validate_json((root / "policy.json").read_text())
    rows = pd.concat(map(pd.read_csv, root.glob("inbox/responses/*/*.csv")), ignore_index=True)
    last = rows.reindex(columns=["attempt"]).fillna(1)["attempt"]
    rows = rows[last == last.groupby([rows["student_id"], rows["probe"]]).transform("max")]
    responses = delivered(rows.assign(rt_sec=rows["rt"], is_attempted=rows["score"].notna()))
    given = {
        "responses": responses,
        "responses.students": responses[["student_id", "year_level"]].drop_duplicates(),
        "item_reach": item_reach(responses, policy)[0],
    }
    return given, policy, {path.stem: pd.read_csv(path) for path in root.glob("truth/*.csv")}
