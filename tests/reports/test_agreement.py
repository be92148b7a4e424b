"""On a small year, each page's sentences, tables and figures say the same."""

import re
from copy import deepcopy

import pytest

from rt_platform.reports import rounding
from rt_platform.reports.tables import HEADINGS
from support import agreement, claims
from support.printed import index_of, pages_of

# Sentences whose numbers are worked out from a table, and so are among the claims.
WORKED_OUT = (
    r"a loss of|items, none looks|rows can enter|lost their time|They make up|B covers|moves"
)
# Those whose numbers have no table.
ALONE = r"settling the verdict|items compared by|coin toss|“About as many”|Calibrated on a sample"


def numbers_in(policy):
    if isinstance(policy, dict | list):
        values = policy.values() if isinstance(policy, dict) else policy
        return {text for value in values for text in numbers_in(value)}
    if isinstance(policy, int | float):
        return {f"{policy:g}", f"{100 * policy:g}", f"{100 * policy:g}%", f"{100 - policy:g}%"}
    return set()


def faults_in(pages, site, index="reports/index.html"):
    policy = numbers_in(site.workspace.read_policy().model_dump(mode="json"))

    def allowed(sentence):
        if re.search(f"{WORKED_OUT}|{ALONE}", sentence):
            return re.findall(rf"≈?{agreement.NUMBER}%?", sentence)
        return policy

    made = list(claims.index(index_of(site.root / index), pages))
    for asset, page in pages.items():
        yield from agreement.untraced(page, allowed)
        yield from agreement.misquoted(page)
        yield from agreement.misdrawn(page)
        made += claims.OF_PAGE[asset](page)
    yield from (f"{topic}: {said}, not {shown}" for topic, said, shown in made if said != shown)


def test_each_number_claim_and_mark_of_a_small_year_agrees_with_its_table(
    small_year, finished_site
):
    assert 150 <= len(finished_site.export("anchor_truth")) <= 190
    assert list(faults_in(small_year, finished_site)) == []

    pages = small_year.values()
    quoted = {words for page in pages for words, *_ in agreement.quotations(page)}
    drawn = {title for page in pages for title, *_ in agreement.marks_with_cells(page)}
    assert len(quoted) > 0.75 * len(agreement.QUOTED)
    assert drawn == set(agreement.DRAWN)


@pytest.mark.long
def test_so_do_those_of_its_exact_pages(finished_site):
    with rounding.exact():
        pages = pages_of(finished_site, finished_site.workspace.restricted / "reports")
    assert list(faults_in(pages, finished_site, "restricted/reports/index.html")) == []


@pytest.mark.long
def test_so_do_the_demos_where_both_packs_precision_and_recall_can_be_read(demo_year, demo_site):
    assert list(faults_in(demo_year, demo_site)) == []
    for scoring in ("scored with their own PAT", "own PAT left out"):
        rows = demo_year["report_outcome_packs"].rows(f"at each threshold: {scoring}")
        in_use = [row for row in rows if row["Threshold"] == "60% (in use)"]
        assert [row["Pack"] for row in in_use] == ["Pack A", "Pack B"]
        assert all("% (" in row[rate] for row in in_use for rate in ("Precision", "Recall"))


def _raised(text):
    """Each number, with a 7 before it."""
    return re.sub(r"(?<![\w.,])(?<!Term )(?<!Year )(?=\d)", "7", text)


def _misprint_the_tables(page):
    for table in page.tables:
        for row in table.rows:
            row.update({key: _raised(text) for key, text in row.items() if key not in table.labels})


def _misprint_the_sentences(page):
    for section in page.sections:
        section.sentences = [_raised(text) for text in section.sentences]


def _move_the_marks(page):
    for figure in page.figures:
        figure.marks["value"] += 2


@pytest.mark.parametrize("asset", HEADINGS)
@pytest.mark.parametrize("spoil", [_misprint_the_tables, _misprint_the_sentences, _move_the_marks])
def test_a_misprint_on_any_page_is_found(small_year, finished_site, asset, spoil):
    page = deepcopy(small_year[asset])
    spoil(page)
    assert next(faults_in(small_year | {asset: page}, finished_site))


@pytest.mark.parametrize(
    ("caption", "column", "other", "fault"),
    [
        ("each criterion", agreement.FOUND, agreement.RIGHT, "“and found #"),
        ("each criterion", "Standard", "AUC", "where it is undecided"),
        ("could release", "What it lacks", "Candidate", "what is lacking"),
    ],
)
def test_so_is_a_column_in_the_place_of_another(
    small_year, finished_site, caption, column, other, fault
):
    page = deepcopy(small_year["report_screener"])
    for row in page.rows(caption):
        row[column], row[other] = row[other], row[column]
    faults = faults_in(small_year | {"report_screener": page}, finished_site)
    assert any(one.startswith(fault) for one in faults)
