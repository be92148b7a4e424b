"""The verdict that opens the screener's page."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from rt_platform.analysis.screener import accuracy, cuts
from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.frames import typed
from rt_platform.engine.graph.loader import no_rows
from rt_platform.reports.screener import verdict
from rt_platform.reports.section import Results
from support.screener import year_level

POLICY = Policy()


def _empty(table):
    return typed(table, no_rows(CATALOGUE, table).to_pandas())


def answer_to(children=None, levels=("year1",), blocked=False):
    tables = {"live_bands": pd.DataFrame({"year_level": levels})}
    if children is not None:
        made = {
            "band_accuracy": accuracy.band_accuracy(children, POLICY.screening),
            "band_accuracy.proposals": cuts.cuts_and_proposals(children, POLICY.screening)[1],
        }
        for name, rows in made.items():
            rows = rows.reindex(columns=CATALOGUE.tables[name].column_names)
            tables[name] = rows.assign(cohort="2025", year_level="year1")
    inputs = SimpleNamespace(
        policy=POLICY,
        partition=SimpleNamespace(year="2025"),
        lineage=[SimpleNamespace(asset="band_accuracy", is_blocked=True)] * blocked,
        table=lambda name: tables.get(name, _empty(CATALOGUE.tables[name])),
    )
    return verdict.answer(Results(inputs))


def banded_by(children, score):
    percentile = 100 * score.rank(pct=True)
    band = np.where(percentile <= 25, "moderate_risk", "low_risk")
    return children.assign(percentile=percentile, band=band)


@pytest.fixture(scope="module")
def sound():
    children = year_level(1, pat_schools=1).dropna(subset="p_pack_b")
    return banded_by(children, children["attainment"])


def test_a_weak_screener_fails_and_the_board_is_given_the_workload_that_would_mend_it():
    answer = answer_to(year_level(1))
    assert (answer.status, answer.headline) == (
        "not_met",
        "The screener does not meet the standard.",
    )
    assert "Year 1 (term 1)" in answer.grounds and "find too few" in answer.grounds
    assert any(action.startswith("Decide whether schools") for action in answer.actions)


def test_a_sound_screener_passes_but_not_while_a_year_level_is_unjudged(sound):
    assert answer_to(sound).status == "met"
    partial = answer_to(sound, levels=("foundation", "year1"), blocked=True)
    assert partial.status == "no_evidence"
    assert partial.grounds.startswith("Foundation could not be judged.")
    assert "blocked" in partial.actions[0]


def test_ratings_that_echo_the_bands_cannot_pass_a_screener_that_pat_fails(sound):
    by_chance = (
        sound[["below_p25", "pat", "pat_se"]].sample(frac=1, random_state=1).set_axis(sound.index)
    )
    assert answer_to(sound.assign(**by_chance)).status == "not_met"


def test_with_no_outcomes_the_page_says_whether_they_are_awaited_or_refused():
    assert answer_to().headline == "The screener cannot be judged yet."
    assert answer_to(blocked=True).headline == "The screener cannot be judged."
