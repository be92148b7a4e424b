"""The outcome assets as a user meets them: a workspace, `run`, `status` and `export`."""

import dagster as dg
import pandas as pd
import pytest
from openpyxl import Workbook

from rt_platform.assets.outcomes import packs as builds
from rt_platform.assets.wiring.graph import graph_definitions
from rt_platform.outcomes import anchor, comparison, deliveries
from rt_platform.outcomes.tables.anchor import TRUTH_SOURCES
from rt_platform.outcomes.type_gate import type_gate
from support.outcomes import RECIPE, YEAR_LEVELS, Year, policy_with, simulated_year
from support.workspaces import ROUTES, Site

OUTCOMES = simulated_year(80, schools=6)
LAST = ("anchor_benchmark", "pack_comparison")
PAT_FILE = "pat/2025/pat.csv"


@pytest.fixture(scope="module")
def finished(built_once):
    def build(root):
        site = Site.empty(root, {"year_levels": YEAR_LEVELS})
        site.deliver(PAT_FILE, OUTCOMES.pat)
        site.deliver("ratings/2025/ratings.csv", OUTCOMES.ratings)
        site.run(*LAST)

    return Site(built_once("packs", build))


@pytest.fixture
def site(finished, tmp_path):
    return Site.copy_of(finished.root, tmp_path / "site")


def fits(site):
    return {version for version in site.versions() if version[0].startswith("fit_pack")}


def test_the_packs_hold_the_children_that_the_deliveries_say(finished):
    gated = OUTCOMES.pat[OUTCOMES.pat["pat_type"] != "PAT Maths Adaptive"]
    backed = OUTCOMES.ratings[OUTCOMES.ratings["school_id"].isin(gated["school_id"])]
    for name, rated in (("outcome_pack_a", backed), ("outcome_pack_b", OUTCOMES.ratings)):
        pack = finished.export(name).merge(OUTCOMES.truth, on="student_id")
        assert set(pack["student_id"]) == {*gated["student_id"], *rated["student_id"]}
        assert set(pack["fit_status"]) == {"pass"}
        assert pack["eta"].between(pack["eta_q05"], pack["eta_q95"]).mean() > 0.8
    assert finished.export("pack_comparison")["pearson"].min() > 0.95


def test_leaving_out_own_pat_shows_how_it_flatters_the_benchmark(finished):
    cells = finished.export("anchor_benchmark").query("pack == 'B' and threshold == 0.5")
    sums = cells.groupby("scoring")[["fp", "fn", "n"]].sum()
    error = (sums["fp"] + sums["fn"]) / sums["n"]
    assert error["own_pat_left_out"] > error["with_own_pat"]


def test_no_fit_depends_on_responses():
    graph = graph_definitions().resolve_asset_graph()
    for fit in ("fit_pack_a", "fit_pack_b"):
        upstream = {key.path[-1] for key in graph.get_ancestor_asset_keys(dg.AssetKey(fit))}
        delivered = {"deliveries", "pat_records", "teacher_ratings", "roster"}
        assert upstream == {*delivered, "outcome_evidence"}


def test_a_blocked_term_holds_up_the_packs_only_without_a_roster(site):
    before = fits(site)
    site.deliver("responses/2025-T3/export.csv", "student_id\nKID1X\n")
    assert "deliver a roster" in site.build("outcome_pack_b", expect=1)
    site.deliver("roster/2025/roster.csv", OUTCOMES.roster)
    site.command("run", "--select", "outcome_pack_b")
    assert site.status()["outcome_pack_b", "2025"]["status"] == "current"
    assert len(site.export("outcome_eligibility")) == len(OUTCOMES.roster)
    assert fits(site) == before


def test_a_renamed_file_or_a_new_threshold_refits_nothing(site):
    before = fits(site)
    path = site.root / "inbox" / PAT_FILE
    path.rename(path.with_name("renamed.csv"))
    site.change_policy("outcomes.operating_threshold", 0.75)
    site.build(*LAST)
    assert set(site.export("anchor_benchmark.operating").query("selected")["threshold"]) == {0.75}
    assert fits(site) == before


def spoil_percentiles(site, monkeypatch):
    spoiled = OUTCOMES.pat["percentile"].where(OUTCOMES.pat.index % 3 > 0, 1)
    site.deliver(PAT_FILE, OUTCOMES.pat.assign(percentile=spoiled))


def defect(change):
    """No input can cause the other faults, so each is planted in the step that it guards."""

    def plant(site, monkeypatch):
        sound = anchor.anchor_truth
        monkeypatch.setattr(anchor, "anchor_truth", lambda *given: change(sound(*given)))
        site.change_policy("outcomes.anchor_truth.max_residual", 16)

    return plant


def admit_adaptive(site, monkeypatch):
    monkeypatch.setattr(deliveries, "included_types", lambda policy: list(type_gate(policy)))
    site.change_policy("outcomes.max_record_days", 365)


FAULTS = {
    "trusted_frame_reliable": ("anchor_truth", spoil_percentiles, "for the frame to be trusted"),
    "percentile_only_where_trusted": (
        "anchor_truth",
        defect(lambda truth: truth.assign(truth_source=TRUTH_SOURCES[0])),
        "does not trust that frame",
    ),
    "truth_has_source": (
        "anchor_truth",
        defect(lambda truth: truth.assign(truth_source=None)),
        "has no source",
    ),
    "type_gate": ("outcome_evidence", admit_adaptive, "which the type gate excludes"),
}


@pytest.mark.parametrize(
    "route",
    [
        pytest.param(route, marks=() if route == "checks_deselected" else pytest.mark.long)
        for route in ROUTES
    ],
)
@pytest.mark.parametrize("fault", FAULTS)
def test_the_anchor_truth_policy_blocks_the_benchmark_by_any_route(site, monkeypatch, fault, route):
    gate, plant, words = FAULTS[fault]
    plant(site, monkeypatch)
    site.build(gate, expect=1)
    assert not any(ROUTES[route](site, gate, "anchor_benchmark", ("2025", "2025")))
    status = site.status()
    assert words in status[gate, "2025"]["reason"]
    assert status["anchor_benchmark", "2025"]["status"] == "blocked"
    assert site.command("export", "anchor_benchmark").exit_code == 1


def test_a_rejected_frame_shows_why_and_distrusting_it_recovers_without_a_refit(site):
    before = fits(site)
    spoil_percentiles(site, None)
    site.build("anchor_benchmark", expect=1)
    assert site.export("anchor_truth.frames").query("trusted")["share_impossible"].item() > 0.1
    site.change_policy("outcomes.anchor_truth.trusted_frames", {})
    site.build("anchor_benchmark")
    assert set(site.export("anchor_truth")["truth_source"]) == {"scale_cut_fallback_frame"}
    assert fits(site) == before


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda rows: rows[1:], "rows of the pack"),
        (lambda rows: rows.assign(eta_hat=rows["eta_hat"] + rows.index * 1e-9), "different rows"),
    ],
)
def test_a_pack_that_loses_a_child_or_splits_twins_is_rejected(site, monkeypatch, change, words):
    sound = builds.score_pack

    def faulty(*given):
        pack = sound(*given)
        return type(pack)(**{**vars(pack), "students": change(pack.students)})

    monkeypatch.setattr(builds, "score_pack", faulty)
    site.change_policy("outcomes.inconclusive_days", 151)
    assert words in site.build("outcome_pack_b", expect=1)


def test_a_comparison_that_loses_a_child_is_rejected(site, monkeypatch):
    sound = comparison.overlap
    monkeypatch.setattr(comparison, "overlap", lambda *packs: sound(*packs)[1:])
    site.change_policy("outcomes.operating_threshold", 0.95)
    assert "rows of the overlap" in site.build("pack_comparison", expect=1)


def test_a_fit_that_fails_its_diagnostics_gives_no_pack(site):
    site.change_policy("sampler", {"draws": 10, "warmup": 20, "max_attempts": 1})
    assert "failed its diagnostics" in site.build("outcome_pack_a", expect=1)
    assert site.command("export", "outcome_pack_a").exit_code == 1


def test_acers_workbook_reads_through_policy_and_no_name_or_birth_date_is_stored(tmp_path):
    layout = {
        "columns": {
            "student_id": "Unique ID",
            "scale_score": "Scale",
            "percentile": "Percentile",
            "tested_on": "Completed",
        },
        "constants": {"school_id": "s1", "year_level": "year1", "pat_type": "PAT Maths"},
    }
    site = Site.empty(tmp_path / "site", {"year_levels": YEAR_LEVELS, "pat": layout})
    book = Workbook()
    for row in [
        ["PAT Maths 4th Edition - Group Report"],
        [],
        ["Given name", "Family name", "DOB", "Unique ID", "Completed", "Scale", "Percentile"],
        ["Zebedee", "Quillfeather", "17-04-2018", "007", "31-10-2025 09:15:00", 88.5, 17],
    ]:
        book.active.append(row)
    book.save(site.deliver("pat/2025/acer.xlsx", b""))
    site.run("anchor_truth")
    record = site.export("pat_records").iloc[0]
    assert record[["student_id", "scale_score", "se", "source_row"]].tolist() == ["007", 88.5, 0, 4]
    assert record["tested_on"].startswith("2025-10-31")
    assert site.export("anchor_truth")["below_p25"].item()
    for path in (path for path in (site.root / "store").rglob("*") if path.is_file()):
        held = pd.read_parquet(path).to_csv().encode() if path.suffix == ".parquet" else b""
        held += path.read_bytes()
        for secret in (b"Zebedee", b"Quillfeather", b"17-04-2018", b"2018-04-17"):
            assert secret not in held


SMALL = simulated_year(40, schools=4)
MATHS = SMALL.pat[SMALL.pat["pat_type"] == "PAT Maths"]


@pytest.mark.parametrize(
    ("inputs", "absent"),
    [
        ({"pat": SMALL.pat}, "lambda|tau|alpha"),
        ({"pat": MATHS, "ratings": SMALL.ratings.query("rating not in (3, 5)")}, "delta"),
        pytest.param(
            {
                "pat": MATHS.query("year_level == 'year1'"),
                "ratings": SMALL.ratings.query("year_level == 'foundation'").assign(rating=3),
            },
            "delta|alpha",
            marks=pytest.mark.long,
        ),
    ],
    ids=["no ratings", "one type and unused ratings", "nothing in common"],
)
def test_a_thin_year_gives_every_table(tmp_path, inputs, absent):
    year = Year(tmp_path).deliver(**inputs).build()
    assert not [check for check in year.failed.values() if check.blocking]
    assert set(RECIPE) - set(year.tables) <= {"roster", "teacher_ratings"}
    assert not year["fit_pack_b"]["parameter"].str.contains(absent).any()


def test_a_pack_and_anchor_truth_each_refuse_an_excluded_type_themselves(tmp_path):
    year = Year(tmp_path).deliver(pat=SMALL.pat).build("fit_pack_a", "outcome_eligibility")
    year.rules = policy_with(include_missing_type=False)
    for asset in ("outcome_pack_a", "anchor_truth"):
        year.failed.clear()
        assert "PAT type missing" in year.build(asset).failed["type_gate"].messages[0]


@pytest.mark.shared
def test_kindergarten_matches_its_reference_counts_and_withheld_scores(shared_data, tmp_path):
    site = Site.copy_of(shared_data / "kindergarten", tmp_path / "site")
    site.run(*LAST)
    assert site.export("outcome_eligibility")["reason"].value_counts().to_dict() == {
        "Both": 954,
        "PAT_only": 566,
        "Rating_only_non_pat_school": 2795,
        "No_outcome_data": 1685,
    }
    alone = site.export("outcome_pack_b").query("source == 'Rating only'")
    alone = alone.merge(pd.read_csv(site.root / "withheld_scores.csv"), on="student_id")
    below = alone["scale_score"] < 50 - 10 * 0.67449
    observed = below.groupby(alone["rating"]).transform("mean")
    assert (alone["p_below_p25"] - observed).abs().mean() < 0.02
