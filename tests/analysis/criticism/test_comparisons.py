import numpy as np
import pandas as pd
import pytest

from rt_platform.analysis.criticism.comparisons import speed_comparisons
from rt_platform.analysis.criticism.fixed_effects import fit_fixed_effects
from rt_platform.scoring.persons import score_persons
from rt_platform.simulation.speed import Design, simulate
from support.scoring import known_calibration

SIMULATION = simulate(5, Design(persons=80, first_family_share=0.5))
ROWS = SIMULATION.rows
ESTIMATES = pd.concat(
    score_persons(known_calibration(SIMULATION, model), ROWS).assign(model=model, fit_status="pass")
    for model in ("t1b", "t1c", "j1")
)
TABLE = speed_comparisons(ESTIMATES, fit_fixed_effects(ROWS).persons, ROWS)


def test_every_comparison_that_the_published_models_allow_is_made():
    between = TABLE.query("comparison != 'behaviour'")[["model", "trait", "against"]]
    assert set(between.itertuples(index=False)) == {
        ("t1b", "pooled", "t1_fe:pooled"),
        ("t1c", "arithmetic", "t1b:pooled"),
        ("t1c", "missing_number", "t1b:pooled"),
        ("t1c", "arithmetic", "t1c:missing_number"),
        ("j1", "arithmetic", "j1:missing_number"),
    }
    assert len(TABLE) - len(between) == 5 * 4  # speeds by measures


def test_a_family_speed_is_set_against_that_family_s_rows_alone():
    median = ROWS.query("family == 'arithmetic'").groupby("student_id")["rt_sec"].median()
    speed = ESTIMATES.query("model == 't1c' and trait == 'arithmetic'").set_index("student_id")
    row = TABLE.set_index(["model", "trait", "against"]).loc["t1c", "arithmetic", "median_rt"]
    assert row["n"] == len(median)
    assert row["correlation"] == pytest.approx(
        np.corrcoef(speed.loc[median.index, "mean"], median)[0, 1]
    )


def test_with_no_published_model_the_table_is_empty():
    table = speed_comparisons(ESTIMATES.head(0), fit_fixed_effects(ROWS).persons, ROWS)
    assert table.empty
    assert list(table.columns) == list(TABLE.columns)
