"""Each term has its own mean: in a fit, and under a frozen calibration."""

import pandas as pd
import pytest

from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import PERSON
from rt_platform.base.schema.result import Skip
from support.achievement import Bench, StoredFit, responses, simulate_terms
from support.sampling import SHORT_FITS

T1, T3, T4 = "2025-T1", "2025-T3", "2025-T4"
YEAR = {
    T1: (0, ["MQ1-10", "AADD"]),
    T3: (0.4, ["MQ1-20", "AADD"]),
    T4: (0.9, ["MQ1-20", "AADD"]),
}
PRINTED = Policy(priors={"term_means": False})


def built(rows, policy=None, **given):
    bench = Bench({"responses": responses(rows)}, policy or Policy(), **given)
    return bench, bench.build("fit_a2")


def persons(bench):
    return bench.tables["fit_a2.persons"].set_index(PERSON)["mean"]


def growth(bench):
    means = persons(bench).groupby("term").mean()
    return (means - means[T1]).tolist()[1:]


def term_means(bench):
    summary = bench.tables["fit_a2"].set_index("parameter")
    return summary[summary.index.str.startswith("term_mean")]


@pytest.fixture(scope="module")
def year():
    return simulate_terms(900, YEAR, items=10)


@pytest.fixture(scope="module")
def rows(year):
    return year[0].astype(dict.fromkeys([*PERSON, "item_id"], str))


@pytest.fixture(scope="module")
def fitted(rows):
    bench, failed = built(rows[rows["term"] != T4])
    assert not failed
    return bench


@pytest.fixture(scope="module")
def frozen(fitted, tmp_path_factory):
    return StoredFit.of(fitted, tmp_path_factory.mktemp("frozen"))


def test_growth_is_recovered_across_a_change_of_probes_and_the_items_are_unbiased(year, fitted):
    assert term_means(fitted)["mean"].tolist() == pytest.approx([-0.2, 0.2], abs=0.04)
    assert growth(fitted) == pytest.approx([0.4], abs=0.08)
    b = fitted.tables["fit_a2.items"].set_index(["probe", "item_id"])["mean"]
    error = b - (year[2] - year[2].mean()).rename_axis(b.index.names)
    assert error.groupby("probe").mean().abs().max() < 0.1


def test_a_blunt_number_line_shrinks_growth_only_in_the_rasch_model():
    probes = ["AADD", "BNL0-20", "MQ1-20"]
    rows = simulate_terms(800, {T1: (0, probes), T4: (0.8, probes)}, line_slope=0.5)[0]
    assert growth(built(rows, Policy(**SHORT_FITS))[0]) == pytest.approx([0.8], abs=0.08)
    assert growth(built(rows, Policy(a2={"discrimination_sd": 0}, **SHORT_FITS))[0])[0] < 0.7


def test_one_right_or_wrong_probe_is_too_little_to_give_a_number_line_its_discrimination():
    bench, failed = built(simulate_terms(60, {T1: (0, ["AADD", "BNL0-20"])})[0])
    assert not failed
    assert not bench.tables["fit_a2"]["parameter"].str.contains("discrimination").any()


def test_a_later_terms_growth_is_not_shrunk_and_nobody_already_scored_moves(rows, fitted, frozen):
    later, failed = built(rows, frozen=frozen)
    assert not failed
    assert growth(later) == pytest.approx([0.4, 0.9], abs=0.08)
    assert persons(later).drop(T4, level="term").equals(persons(fitted))
    estimate = term_means(later).loc[f"term_mean[{T4},theta]"]
    assert abs(estimate["mean"] - 0.7) < 2 * estimate["sd"] < 0.15


def test_a_school_that_comes_late_to_a_later_term_moves_nobody(rows, frozen, tmp_path):
    first, _ = built(rows[(rows["term"] != T4) | (rows["student_id"] < "KID001")], frozen=frozen)
    second, _ = built(rows, frozen=frozen, last_scored=StoredFit.of(first, tmp_path))
    assert persons(second)[persons(first).index].equals(persons(first))
    assert len(persons(second)) == 3 * 900


def test_a_probe_whose_items_changed_is_left_out_with_a_warning(rows, frozen):
    rows = rows[(rows["term"] == T4) & (rows["student_id"] < "KID0005")]
    # One old id survives the change, as the first item of a new version might.
    renamed = (rows["probe"] == "AADD") & (rows["item_id"] != "q01")
    changed, failed = built(
        rows.assign(item_id=rows["item_id"].mask(renamed, "new" + rows["item_id"])), frozen=frozen
    )
    assert f"{T4}, AADD" in failed["calibration_has_the_items"].messages[0]
    assert persons(changed).equals(persons(built(rows[rows["probe"] != "AADD"], frozen=frozen)[0]))
    with pytest.raises(Skip, match="frozen calibration has none"):
        built(rows.assign(item_id="new" + rows["item_id"]), frozen=frozen)


def test_a_calibration_with_one_mean_for_its_terms_still_scores(rows, tmp_path):
    """The printed model's draws are laid out as those of store format 1's first release."""
    rows = rows[rows["student_id"] < "KID002"]
    pooled, _ = built(rows[rows["term"] != T4], PRINTED)
    assert term_means(pooled).empty
    twin = rows[(rows["student_id"] == "KID00000") & (rows["term"] == T1)].assign(student_id="LATE")
    frozen = StoredFit.of(pooled, tmp_path)
    later, _ = built(pd.concat([rows, twin]), frozen=frozen)
    assert persons(later)["LATE", T1] == persons(pooled)["KID00000", T1]
    assert term_means(later)["mean"].to_dict() == {
        f"term_mean[{T4},theta]": pytest.approx(0.7, abs=0.2)
    }
    assert term_means(built(rows, PRINTED, frozen=frozen)[0]).empty


def test_terms_that_share_no_item_are_said_not_to_be_comparable():
    bench, failed = built(simulate_terms(60, {T1: (0, ["MQ1-10"]), T3: (0.5, ["MQ1-20"])})[0])
    assert not failed["terms_share_items"].blocking
    assert term_means(bench)["note"].str.contains("cannot be compared").all()


def growth_table(fit, rows):
    bench = Bench(fit.tables | {"responses": responses(rows)}, files={"fit_a2": fit.draws})
    assert not bench.build("item_analysis", "growth")
    return bench.tables["growth"].set_index("term")


def test_the_growth_table_takes_fitted_and_later_terms_from_a2(rows, frozen, tmp_path):
    table = growth_table(StoredFit.of(built(rows, frozen=frozen)[0], tmp_path), rows)
    assert table["method"].tolist() == ["fitted", "fitted", "frozen"]
    steps = table.loc[[T3, T4]]
    assert (steps["growth_lower"] < [0.4, 0.5]).all() and (steps["growth_upper"] > [0.4, 0.5]).all()
    assert (steps["growth_upper"] - steps["growth_lower"]).max() < 0.35


def test_another_year_is_compared_through_the_frozen_calibration(rows, frozen, tmp_path):
    abler = rows[rows["term"] == T4].assign(term="2026-T3")
    table = growth_table(StoredFit.of(built(abler, frozen=frozen)[0], tmp_path), abler)
    (term,) = table.itertuples()
    assert term.frozen_term == T3 and term.against_frozen == pytest.approx(0.5, abs=0.08)
