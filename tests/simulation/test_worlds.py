import pandas as pd
import pytest

from rt_platform.errors import InputError
from rt_platform.simulation.workspace import simulate_workspace
from support.direct import Direct, catalogue_of

TERM = "2025-T1"
YEAR = {"students": 300, "year_levels": ["foundation"], "terms": [TERM]}


def read(root, pattern):
    return pd.concat(map(pd.read_csv, sorted(root.glob(pattern)))).set_index("student_id")


@pytest.fixture(scope="module")
def kind(tmp_path_factory):
    root = tmp_path_factory.mktemp("kind")
    simulate_workspace(root, **YEAR)
    return root


def test_schools_teach_and_copy_the_very_bands_that_the_platform_issues(kind, tmp_path):
    site = Direct.simulated(tmp_path, **YEAR, copying=0.5, teaching={TERM: 0.3})
    site.catalogue = catalogue_of("live_bands")
    assert not site.settle()
    bands = site.table("live_bands").set_index("student_id")["band"].dropna()
    at_risk = bands != "low_risk"

    taught, untaught = (read(root, "truth/outcomes.csv") for root in (site.root, kind))
    gain = (taught["eta_z"] - untaught["eta_z"])[at_risk.index]
    assert gain.to_numpy() == pytest.approx(0.3 * at_risk.to_numpy(), abs=1e-4)
    assert taught["below_p25_untaught"].equals(untaught["below_p25"])

    rated = read(site.root, "inbox/ratings/*/*").join(at_risk, how="inner")
    agrees = (rated["rating"] <= 2) == rated["band"]
    assert agrees.groupby(rated["school_id"]).all().sum() == 6  # of 12


def test_a_language_gathers_in_some_schools_and_each_school_has_its_own_easy_items(kind, tmp_path):
    simulate_workspace(tmp_path, **YEAR, language_clustering=0.5, curriculum_sd=1.0)

    def spreads(root):
        rows = read(root, "inbox/responses/*/*").query("probe == 'MC0-20' and position <= 5")
        right = rows.pivot_table("score", "school_id", "item_id")
        other = (rows["language"] == "other").groupby(rows["school_id"]).mean()
        return other.std(), right.sub(right.mean(axis=1), axis=0).std().mean()

    (languages, items), (by_chance, items_by_chance) = spreads(tmp_path), spreads(kind)
    assert languages > 2 * by_chance
    assert items > 1.3 * items_by_chance


@pytest.mark.parametrize(
    "world", [{"copying": 1.5}, {"teaching": {"2025-T3": 0.3}}, {"language_clustering": 1}]
)
def test_an_impossible_world_is_refused_before_anything_is_written(tmp_path, world):
    with pytest.raises(InputError):
        simulate_workspace(tmp_path, **YEAR, **world)
    assert not list(tmp_path.iterdir())


def test_heavy_tails_give_more_times_at_the_cap(kind, tmp_path):
    simulate_workspace(tmp_path, **YEAR, tail_df=3)
    usual, heavy = (read(root, "inbox/responses/*/*")["rt"] == 60 for root in (kind, tmp_path))
    assert heavy.mean() > 3 * usual.mean()
