"""What the screener's page says of teaching, the cut, and a verdict that is still open."""

import re
from types import SimpleNamespace

import pandas as pd
import pytest
from scipy.special import ndtri

from rt_platform.analysis.screener import accuracy, cuts, teaching
from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.frames import conform, typed
from rt_platform.engine.graph.loader import no_rows
from rt_platform.reports.blocks import Finding, Table
from rt_platform.reports.screener import contents, verdict
from rt_platform.reports.section import Results
from support.screener import P25, year_level

STANDARD = Policy().screening


def tables_of(children):
    curves, proposals = cuts.cuts_and_proposals(children, STANDARD)
    return {
        "band_accuracy": accuracy.band_accuracy(children, STANDARD),
        "band_accuracy.cuts": curves,
        "band_accuracy.proposals": proposals,
        "band_accuracy.scores": cuts.at_equal_workload(children, children["term"], STANDARD),
        "band_accuracy.coverage": accuracy.coverage(children),
        "band_accuracy.teaching": teaching.in_pat_points(children),
    }


def page(tables):
    """The opening, and the blocks of every section."""

    def table(name):
        declared = CATALOGUE.tables[name]
        if not len(tables.get(name, ())):
            return typed(declared, no_rows(CATALOGUE, declared).to_pandas())
        rows = conform(declared, tables[name].reindex(columns=declared.column_names))
        return rows.assign(cohort="2025", year_level="year1")

    year = SimpleNamespace(year="2025")
    results = Results(SimpleNamespace(policy=Policy(), partition=year, lineage=[], table=table))
    blocks = [block for section in contents.SECTIONS[:6] for block in section.compose(results)]
    return verdict.answer(results), blocks


def on_pat(table, **wanted):
    wanted |= {"criterion": "pat_adjusted"}
    return table[(table[list(wanted)] == pd.Series(wanted)).all(axis="columns")].iloc[0]


def said(texts, start):
    (text,) = (text for text in texts if text.startswith(start))
    return text


def test_advice_to_raise_the_cut_gives_the_specificity_that_it_costs():
    tables = tables_of(year_level(1, schools=60))
    now = on_pat(tables["band_accuracy"], rule="at_risk")["specificity"]
    raised = on_pat(tables["band_accuracy.proposals"], score="m0")["specificity"]
    answer, blocks = page(tables)
    advice = said(answer.actions, "Decide whether")
    assert f"leave {raised:.0%} of the others unflagged, against {now:.0%} now" in advice
    (question,) = (b for b in blocks if isinstance(b, Finding) and "flagged helped" in b.claim)
    assert not question.established


def test_clear_teaching_is_reported_and_keeps_a_good_screener_from_failing():
    tables = tables_of(year_level(1, schools=300, pat_schools=1, noise=0.5, teaching=0.6))
    answer, blocks = page(tables)
    assert answer.status == "no_evidence" and "extra teaching" in answer.grounds
    untaught = on_pat(tables["band_accuracy"], rule="at_risk")["sensitivity_untaught"]
    assert untaught > 0.7 and f"found about {untaught:.0%} there" in answer.grounds
    assert not any(action.startswith("Decide whether") for action in answer.actions)
    (helped,) = (b for b in blocks if isinstance(b, Finding) and "did better" in b.claim)
    assert f"{tables['band_accuracy.teaching']['jump'].item():.1f} PAT points" in helped.grounds
    assert sum("is taken out" in b.note for b in blocks if isinstance(b, Table)) == 2


@pytest.mark.parametrize(("base_rate", "flags"), [(0.04, "too many"), (0.41, "too few")])
def test_a_perfect_screener_is_told_to_move_its_cut(base_rate, flags):
    children = year_level(2, schools=80, pat_schools=1, mean=P25 - ndtri(base_rate), noise=0.01)
    answer, _ = page(tables_of(children))
    assert answer.headline == "The screener can meet the standard, but not at its present cut."
    assert f"flags {flags} children" in answer.grounds
    percentile = int(re.search(r"percentile (\d+)", said(answer.actions, "Move the cut"))[1])
    assert percentile == pytest.approx(100 * base_rate, abs=9)
    assert not any(action.startswith(("Keep", "Decide")) for action in answer.actions)


def test_an_open_verdict_says_how_many_more_children_would_settle_it():
    tables = tables_of(year_level(4, schools=60, pat_schools=0.1, noise=0.35))
    needed = on_pat(tables["band_accuracy"], rule="at_risk")["more_pat_needed"]
    advice = said(page(tables)[0].actions, "Have more children")
    assert needed <= int(re.search(r"about (\d+) more", advice)[1]) < needed + 10


def test_ratings_alone_give_no_verdict():
    answer, _ = page(tables_of(year_level(1).assign(pat=float("nan"), below_p25=None)))
    assert answer.headline == "The screener cannot be judged yet."


def test_a_year_that_was_judged_on_ratings_and_closed_is_shown_on_counted_pat():
    tables = tables_of(year_level(1, schools=60))
    stored = tables["band_accuracy"].query("criterion != 'pat_adjusted'").loc[:, :"standard"]
    stored = stored.drop(columns=["cut_suits", "teaching_may_explain"], errors="ignore")
    stored["standard"] = stored["standard"].fillna("met")
    keys = tables["band_accuracy"][["term", "rule"]]
    answer, blocks = page({"band_accuracy": stored.join(keys)})
    assert answer.status == "not_met"
    remarks = {str(row[-1]) for b in blocks if isinstance(b, Table) and b.remarks for row in b.rows}
    assert remarks == {"Not met", "–"}
