"""The verdict that opens the screener's page, and the section that it rests on."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from rt_platform.analysis.screener import accuracy, cuts
from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.frames import typed
from rt_platform.engine.graph.loader import no_rows
from rt_platform.reports import cells, rounding
from rt_platform.reports.blocks import Figure, Table
from rt_platform.reports.screener import accuracy as section
from rt_platform.reports.screener import verdict
from rt_platform.reports.section import Results
from support.screener import year_level

POLICY = Policy()


def _empty(table):
    return typed(table, no_rows(CATALOGUE, table).to_pandas())


def results_of(children=None, levels=("year1",), blocked=False):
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
    return Results(inputs)


def answer_to(*children, **options):
    return verdict.answer(results_of(*children, **options))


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


def pilot(seed):
    """A year level with about 90 children who have PAT: its results, figure and rows of cells."""
    results = results_of(year_level(seed, schools=16, class_size=16, pat_schools=0.4))
    blocks = list(section.SECTION.compose(results))
    figure, table = (next(b for b in blocks if isinstance(b, kind)) for kind in (Figure, Table))
    rows = {
        row[2]: dict(zip([*table.values, "Standard"], row[3:], strict=True)) for row in table.rows
    }
    return results, figure, rows


@pytest.mark.parametrize("seed", range(6))
def test_in_a_small_year_the_verdict_the_table_and_the_figure_agree(seed):
    results, figure, rows = pilot(seed)
    answer, row = verdict.answer(results), rows["PAT, adjusted"]
    found = row["Found, of those behind"]
    (drawn,) = figure.chart.data[["value", "lower", "upper"]].to_numpy().tolist()
    assert drawn == [int(number) for number in re.findall(r"\d+", str(found))]
    assert f"found {found.text}" in answer.grounds
    assert (answer.status == "not_met") == row["Standard"].text.startswith("Not met")
    assert "find too few" not in answer.grounds or drawn[2] <= 70


def small_cells_recovered(results, rows):
    """Try every table of band by PAT, and give the cells up to ten that can have but one value."""
    true = (
        results["band_accuracy"].query("rule == 'at_risk' and criterion == 'anchor_truth'").iloc[0]
    )
    tp, fn, fp = true.n_found, true.n_low - true.n_found, true.n_flagged - true.n_found
    near = [
        np.arange(max(0, round(n) - 10), round(n) + 11) for n in (tp, fn, fp, true.n - tp - fn - fp)
    ]
    tables = np.stack(np.meshgrid(*near), axis=-1).reshape(-1, 4)
    tp, fn, fp, tn = tables.T
    n, printed = tables.sum(axis=1), rows["PAT, counted"]
    # The model's rates, to the whole per cent, give the share that is flagged nearly as closely.
    possible = abs((tp + fp) / n - true.flag_rate) <= 0.005
    possible &= rounding.counts(n) == int(printed["Children"].text[1:])
    for heading, part, base in [
        ("Behind", tp + fn, n),
        ("Flagged", tp + fp, n),
        ("Found, of those behind", tp, tp + fn),
        ("Unflagged, of the rest", tn, tn + fp),
        ("Flags that were right", tp, tp + fp),
    ]:
        if printed[heading] != cells.TOO_FEW:
            for place in np.flatnonzero(possible):
                possible[place] = (
                    cells.share_of(part[place], base[place]).text == printed[heading].text
                )
    assert possible.any()
    return [cell[0] for cell in tables[possible].T if cell[0] <= 10 and len(set(cell)) == 1]


@pytest.mark.parametrize("seed", range(6))
def test_a_reader_who_tries_every_table_recovers_no_small_cell_of_band_by_pat(seed):
    results, _, rows = pilot(seed)
    assert small_cells_recovered(results, rows) == []
