"""A pilot's pages agree with themselves, and let no withheld count be worked out."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rt_platform.base.policy.model import Policy
from rt_platform.outcomes.benchmark import benchmark, paired, stacked_by
from rt_platform.reports.blocks import Figure, Table
from rt_platform.reports.outcome_packs import benchmark as section
from rt_platform.reports.outcome_packs import verdict
from rt_platform.reports.section import Results
from support.reader import Reader, Sum

POLICY = Policy()
RISK = {"A": [0.82, 0.55, 0.11, 0.01], "B": [0.78, 0.49, 0.10, 0.01]}  # for ratings 1 to 4


def children_with_pat(seed, n=170):
    rng = np.random.default_rng(seed)
    attainment = rng.normal(size=n)
    rating = 1 + np.searchsorted([-3, -1.5, 1.7], 2.2 * attainment + rng.logistic(size=n))
    pat = rng.normal(attainment, 0.4)
    return pd.DataFrame(
        {
            "student_id": range(n),
            "year_level": rng.choice(["foundation", "year1"], n),
            "rating": np.where(rng.random(n) < 0.9, rating, np.nan),
            "below_p25": pat < -0.67,
            "p_below_p25": stats.norm.cdf(-0.67, 0.8 * pat + 0.1 * (rating - 3), 0.4),
            "inconclusive_reason": np.where(rng.random(n) < 0.04, "distant_pat", None),
            "truth_source": "percentile",
        }
    )


def results_of(children, risk=RISK, paired_rows=None):
    students = children.drop(columns=["below_p25", "truth_source"])
    students["inconclusive"] = students["inconclusive_reason"].notna()
    ratings = pd.DataFrame({"rating": [1, 2, 3, 4], "decision": "no_flag"})
    levels = pd.DataFrame({"year_level": ["foundation", "year1"]})
    packs = {
        pack: (students, ratings.assign(p_below_p25=p).merge(levels, how="cross"))
        for pack, p in risk.items()
    }
    parts = {pack: benchmark(*own, children, POLICY.outcomes) for pack, own in packs.items()}
    tables = {f"anchor_benchmark.{k}": rows for k, rows in stacked_by(parts, "pack").items()}
    tables["anchor_benchmark"] = tables["anchor_benchmark.confusion"]
    tables["anchor_benchmark.paired"] = paired(packs, children, POLICY.outcomes)[:paired_rows]
    return Results(SimpleNamespace(policy=POLICY, lineage=[], table=tables.get))


def blocks_of(results):
    return [verdict.answer(results), *section.SECTION.compose(results)]


def test_packs_that_flag_the_same_children_are_said_to_agree_and_no_rates_are_set_side_by_side():
    answer, *blocks = blocks_of(results_of(children_with_pat(1)))
    assert (answer.status, answer.headline) == ("met", "The packs agree on the same children.")
    assert answer.grounds.endswith("Pack A finds about as many.")
    tables = [b for b in blocks if isinstance(b, Table) and "Recall" in b.values]
    assert [len(table.rows) for table in tables] == [1, 1]
    assert f"Pack B finds {tables[1].rows[0][-2]}." in answer.grounds
    assert "At 80%, Pack B finds fewer" in " ".join(b for b in blocks if isinstance(b, str))


def test_a_small_year_that_was_closed_without_the_paired_table_points_to_its_exact_page():
    results = results_of(children_with_pat(1), paired_rows=0)

    assert "The exact page has them." in " ".join(b for b in blocks_of(results) if type(b) is str)


@pytest.mark.parametrize(("worse", "status"), [("A", "met"), ("B", "not_met")])
def test_a_pack_that_flags_most_children_is_clearly_the_worse(worse, status):
    answer = verdict.answer(results_of(children_with_pat(1), RISK | {worse: [0.9, 0.8, 0.7, 0]}))
    assert answer.status == status and f"Pack {worse}" not in answer.headline


@pytest.mark.parametrize("n", [170, 900])
def test_each_printed_rate_follows_from_the_counts_beside_it_and_none_is_drawn_on_under_fifty(n):
    blocks = blocks_of(results_of(children_with_pat(2, n)))
    checked = 0
    for table in (b for b in blocks if isinstance(b, Table) and "Recall" in b.values):
        for tp, fp, fn, tn, *rates in (row[2:] for row in table.rows):
            for right, wrong, rate in zip((tp, tp, tn), (fp, fn, fp), rates, strict=True):
                if right.text[0] == wrong.text[0] == "≈":
                    k, base = int(right.text[1:]), int(right.text[1:]) + int(wrong.text[1:])
                    ends = stats.binomtest(k, base).proportion_ci(method="wilson")
                    assert (
                        str(rate) == f"{k / base:.0%} ({100 * ends[0]:.0f} to {100 * ends[1]:.0f})"
                    )
                    checked += 1
                else:
                    assert re.match("over|under|too few", rate.text)
    assert checked
    (calibration,) = (b.chart.data for b in blocks if isinstance(b, Figure))
    assert (calibration["upper"] - calibration["lower"]).max() < 30  # Wilson's widest, for 50


def reader_of_the_benchmark(answer, *blocks):
    """Unlike the reader of whole pages, this one knows each rating's probability."""
    reader, ends = Reader(), {"more": (5, np.inf), "fewer": (-np.inf, -5), "about as many": (-4, 4)}
    kinds = [[True, False], range(5), [0, 0.5, 0.6, 0.7, 0.8], [True, False]]
    kinds = pd.MultiIndex.from_product(kinds).to_frame(index=False)
    below, rating, own, distant = (column for _, column in kinds.items())

    def those(who):
        return Sum(kinds.index[who])

    population, *tables = (b for b in blocks if isinstance(b, Table) and "Flagged" not in b.values)
    sentences = [b for b in blocks if isinstance(b, str) and b.startswith("Too few")]
    alone = {pack: rating.map(dict(enumerate(p, start=1))) for pack, p in RISK.items()}
    for place, risk in enumerate([dict.fromkeys(RISK, own), alone]):
        scored, (a, b) = risk["B"].notna(), (p >= 0.6 for p in risk.values())
        judged = scored & ~distant
        groups = [rating >= 0, ~scored, scored & distant, scored & distant & below, judged]
        matrix = [judged & cell for cell in (b & below, b & ~below, ~b & below, ~b & ~below)]
        for who, row in [(groups, population.rows[2 * place]), (matrix, tables[place].rows[0])]:
            for group, cell in zip(who, row[2:], strict=False):
                reader.reads(cell.text, those(group))
        said = re.findall(
            r"(Pack A|At [^P]*)[^.]*finds (.*?), and flags (.*?) wr", sentences[place]
        )
        assert len(said) > 1
        for subject, found, wrong in said:
            cuts = map(int, re.findall(r"\d+", subject))
            for other in [risk["B"] >= cut / 100 for cut in cuts] or [a]:
                reader.learns(those(judged & other & below) - those(matrix[0]), *ends[found])
                reader.learns(those(judged & other & ~below) - those(matrix[1]), *ends[wrong])
    both, side = re.search(r"judge (\S+) .* for (.*?) 5% of them", answer.grounds).groups()
    reader.reads(both, those(judged))
    excess = 20 * those(judged & (a != b)) - those(judged)
    reader.learns(excess, *{"at most": (-np.inf, 0), "over": (1, np.inf)}[side])
    return reader


@pytest.mark.parametrize("seed", range(8))
def test_a_reader_who_tries_every_year_recovers_no_withheld_count_of_the_benchmark(seed):
    reader = reader_of_the_benchmark(*blocks_of(results_of(children_with_pat(seed, 150))))
    assert len(reader.withheld) > 5
    assert reader.recovered() == {}
