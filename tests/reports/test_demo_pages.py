"""The demo's pages, as a browser shows them."""

import re

import pandas as pd
import pytest

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.engine.graph.loader import StoredVersion
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.reports import key_figures, page
from rt_platform.reports.outcome_packs import contents as outcome_packs
from rt_platform.reports.response_times import contents as response_times
from rt_platform.reports.section import Results
from rt_platform.reports.tables import HEADINGS, PAGE_FILE
from support.reports import inputs_of, page_of, with_blocked


@pytest.fixture(params=HEADINGS)
def opened(request, finished_site, visit):
    return visit(page_of(finished_site, request.param))


def test_a_page_opens_cleanly_fetches_nothing_and_fits_the_paper(opened):
    assert opened.errors == []
    assert opened.requests == [opened.page.url]
    assert opened.clipped_in_print() == []


def test_on_a_phone_nothing_is_cut_off_and_no_chart_text_is_under_ten_pixels(opened):
    least, cut_off = opened.on_a_phone()
    assert least >= 10
    assert cut_off == []


def test_a_page_opens_with_conclusions_and_ends_with_lineage_and_assumptions(opened):
    headings = [text.lstrip("0123456789 ") for text in opened.texts(":not(#answer) > h2")]
    assert headings[:2] == ["What can be concluded", "What cannot be concluded"]
    assert headings[-2:] == ["Lineage", "Assumptions"]
    assert opened.texts("nav a") == headings[3:]
    assert opened.texts(".simulated strong") == ["Simulated data."]
    assert re.search(r"Made on \d+ \w+ 20\d\d$", opened.texts(".kicker")[0])


def test_every_figure_has_a_caption_alternative_text_and_both_axis_labels(opened):
    figures = opened.page.locator("figure").all()
    assert figures
    for figure in figures:
        assert re.match(r"Figure \d+\. \w", figure.locator("figcaption").inner_text())
        alternative = figure.get_by_role("img").get_attribute("aria-label")
        drawn = " ".join(figure.locator("svg text").all_text_contents())
        for label in re.search(r"Across: (.+?)\. Up: (.+?)\. ", alternative).groups():
            assert label in drawn
    ids = opened.page.locator("[id]").evaluate_all("all => all.map(element => element.id)")
    assert len(ids) == len(set(ids))


def test_a_page_shows_no_code_name_missing_number_or_student_id(opened, finished_site):
    ids = pd.read_csv(finished_site.root / "truth" / "students.csv")["student_id"]
    source = opened.page.content()
    assert not [one for one in ids if one in source]
    closing = "code, main > section:nth-last-child(-n+2)"
    opened.page.locator(closing).evaluate_all("all => all.forEach(element => element.remove())")
    text = " ".join(opened.texts("h1, h2, h3, p, li, th, td, caption, figcaption, text"))
    without_policy_keys = re.sub(r"\w+(\.\w+)+", "", text)
    assert re.findall(r"\b(?:nan|NaN|inf|NaT|\w+_\w+)\b|<NA>", without_policy_keys) == []


def test_the_index_answers_in_one_screen_and_links_every_page(finished_site, visit):
    index = visit(finished_site.workspace.reports / "index.html")
    links = index.page.locator("a").evaluate_all("all => all.map(a => a.href)")
    assert links == [page_of(finished_site, asset).as_uri() for asset in HEADINGS]
    assert (index.errors, index.texts(".simulated strong")) == ([], ["Simulated data."])
    answers = dict(zip(index.texts("dt"), index.texts("dd"), strict=True))
    assert answers["What is blocked?"] == "Nothing."
    assert answers["May speed be reported?"].startswith("Speed may not be reported.")
    assert answers["Does the screener work?"].startswith(("The screener", "There is too little"))
    assert index.page.locator("dl").evaluate("list => list.getBoundingClientRect().bottom") < 800


def test_the_outcome_page_has_the_twelve_figures_and_only_the_exact_one_draws_schools(
    finished_site, visit
):
    opened = visit(page_of(finished_site, "report_outcome_packs"))
    assert opened.page.locator("figure").count() == 12
    exact = visit(finished_site.workspace.restricted / "reports/2025/outcome_packs.html")
    assert exact.page.locator("figure").count() == 13


def test_the_parameters_on_the_page_are_the_stored_ones(finished_site, visit):
    fit = finished_site.export("fit_t1b").set_index(["year_level", "parameter"])
    row = fit.loc["foundation", "sd_person[pooled]"]
    opened = visit(page_of(finished_site, "report_response_times"))
    shown = {label: t1b for label, t1b, _ in opened.table("Posterior means: Foundation")}
    assert shown["SD of pooled speed"] == f"{row['mean']:.2f} ({row.q025:.2f} to {row.q975:.2f})"


def test_building_a_page_again_gives_the_same_bytes(finished_site):
    inputs = inputs_of(finished_site, "report_data_quality")
    stored = inputs.resolver.state("report_data_quality", inputs.partition).version.file(PAGE_FILE)
    assert inputs.recipe.build(inputs).files[PAGE_FILE] == stored.read_bytes()


@pytest.mark.parametrize(
    ("contents", "report", "asset", "partition"),
    [
        (response_times, "report_response_times", "fit_j2a", "2025.year1"),
        *(
            (response_times, "report_response_times", asset, None)
            for asset in ("responses", "clean_rt_rows", "fit_t1b", "fit_t1c", "fit_a2", "profiles")
        ),
        *(
            (outcome_packs, "report_outcome_packs", asset, None)
            for asset in ("pat_records", "roster", "fit_pack_a", "fit_pack_b", "anchor_truth")
        ),
    ],
)
def test_a_blocked_input_is_named_and_costs_only_the_sections_that_read_it(
    finished_site, contents, report, asset, partition
):
    inputs = with_blocked(inputs_of(finished_site, report), asset, partition)
    lost = {entry.table for entry in inputs.lineage if entry.absent == "blocked"}
    sections = page.as_frame(page.compose(contents.SECTIONS, Results(inputs)))

    touched = [any(read.table in lost for read in one.reads) for one in contents.SECTIONS]
    assert any(touched)
    assert sections["reason"].str.contains("is blocked", na=False).tolist() == touched
    assert "complete" not in sections.loc[touched, "status"].tolist()
    assert sections.loc[touched, "reason"].str.contains(f"{asset} is blocked: a fault.").all()


def test_each_key_figure_is_small(finished_site):
    assert set(key_figures.SOURCES) <= set(CATALOGUE.recipes)
    resolver = Resolver(finished_site.workspace, CATALOGUE)
    for asset in key_figures.SOURCES:
        state = resolver.states([asset])[-1]
        image = key_figures.as_markdown(
            asset, StoredVersion(resolver, state.partition, state.version)
        )
        assert ("█" if asset in key_figures.AS_TEXT else "image/png") in image, asset
        assert len(image) < 80_000, asset
