"""The demo's pages give no child away, and their numbers can be traced to the exports."""

import re
import shlex
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from rt_platform.achievement.tables import AT_RISK
from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.reports import page, rounding
from rt_platform.reports.blocks import Figure, Table
from rt_platform.reports.data_quality import contents as data_quality
from rt_platform.reports.outcome_packs import contents as outcome_packs
from rt_platform.reports.response_times import contents as response_times
from rt_platform.reports.screener import contents as screener
from rt_platform.reports.section import Results
from support.reports import inputs_of
from support.workspaces import Site

CONTENTS = {
    "report_screener": screener,
    "report_data_quality": data_quality,
    "report_response_times": response_times,
    "report_outcome_packs": outcome_packs,
}
NUMBER = re.compile(r"−?\d[\d,]*(?:\.(\d+))?(%?)")
NOT_CHILDREN = re.compile(
    "Sampler diagnostics|probe's items|highest score in each band|"
    "(ercentile|items|simplest|the best|than the band)$"
)
COUNTED_AXES = {"Children", "Rows", "Sittings"}


def composed(site, asset):
    return page.compose(CONTENTS[asset].SECTIONS, Results(inputs_of(site, asset)))


def values_of(table):
    """Each value cell, with its row's labels and its column's heading."""
    for row in table.laid_out():
        for heading, cell in zip(table.values, row.values, strict=True):
            yield tuple(map(str, row.labels)), heading, cell


def whole(text):
    return 0 if text == "10 or fewer" else int(re.sub("[≈,]", "", text))


def counts_on_the_pages(site):
    """Every printed and drawn count, by its place. One that is withheld stands as 0."""
    found = {}
    for section in (section for asset in CONTENTS for section in composed(site, asset)):
        for table in (block for block in section.blocks if isinstance(block, Table)):
            for labels, heading, cell in values_of(table):
                is_whole = re.fullmatch(r"10 or fewer|≈?[\d,]+", cell.text)
                if is_whole and not NOT_CHILDREN.search(f"{table.caption} {heading}"):
                    found[table.caption, labels, heading] = whole(cell.text)
        for figure in (block for block in section.blocks if isinstance(block, Figure)):
            if {figure.chart.x, figure.chart.y} & COUNTED_AXES:
                drawn = figure.chart.data["value"].fillna(0)
                found |= {(figure.title, mark): n for mark, n in enumerate(drawn)}
        for place, finding in enumerate(section.findings):
            said = re.findall(
                r"(10 or fewer|[\d,]*\d) (?:children|inconclusive|rows)", finding.grounds
            )
            found |= {(section.title, place, at): whole(n) for at, n in enumerate(said)}
    return pd.Series(found.values(), pd.Index(found, tupleize_cols=False))


def test_every_printed_and_drawn_count_is_withheld_or_the_middle_of_a_step(finished_site):
    counts = counts_on_the_pages(finished_site)
    assert len(counts) > 500
    assert counts[(counts != 0) & ((counts % 5 != 3) | (counts < 13))].to_dict() == {}


@pytest.mark.long
def test_one_childs_outcome_never_moves_a_count_by_one_to_four(demo_site, tmp_path):
    other = Site.copy_of(demo_site.root, tmp_path / "site")
    truth = demo_site.export("anchor_truth")
    ablest = truth.loc[truth["scale_score"].idxmax(), "student_id"]
    path = other.root / "inbox" / "pat" / "2025" / "pat.csv"
    pat = pd.read_csv(path, dtype="str", keep_default_na=False)
    pat.loc[pat["student_id"] == ablest, ["scale_score", "percentile"]] = ["62", ""]
    pat.to_csv(path, index=False)
    other.build()

    def gaps():
        first, second = (counts_on_the_pages(site).to_dict() for site in (demo_site, other))
        return {place: abs(first[place] - second[place]) for place in first.keys() & second.keys()}

    assert {place: gap for place, gap in gaps().items() if 1 <= gap <= 4} == {}
    with rounding.exact():
        assert sum(1 <= gap <= 4 for gap in gaps().values()) > 10


def _sums(rows, key):
    """The counts added up over each choice of the key's columns."""
    counts = [name for name in rows if re.fullmatch(r"n|n_\w+|[tf][pn]", name)]
    for by in (list(by) for size in range(len(key) + 1) for by in combinations(key, size)):
        yield rows.groupby(by or (lambda _: 0))[counts].sum()


def _of_matrices(right, wrong):
    return lambda rows, sums: [part[right] / (part[right] + part[wrong]) for part in sums]


def _of_items(summary):
    return lambda rows, sums: [summary(rows.groupby(["year_level", "probe"]))]


def _at_risk(rows, sums):
    return list(_sums(rows[rows["band"].isin(AT_RISK)], ["year_level", "score", "speed_quintile"]))


def _excluded(rows, sums):
    by = [rows["term"], rows["year_level"], rows["probe"]]
    return [rows["n_rows"].where(rows["reason"] != "clean", 0).groupby(by).sum()]


# The columns that are more than a stored value or a sum of counts, and their arithmetic.
WORKED_OUT = {
    "anchor_benchmark": [
        _of_matrices("tp", "fp"),
        _of_matrices("tp", "fn"),
        _of_matrices("tn", "fp"),
    ],
    "item_analysis": [
        _of_items(lambda items: items["item_id"].nunique()),
        _of_items(lambda items: items["p_correct"].median()),
    ],
    "pack_comparison.flips": [lambda rows, sums: [rows.groupby("flipped")["n"].sum()]],
    "bands_by_speed": [_at_risk],
    "school_summary": [
        lambda rows, sums: [rows.groupby("term").sum(numeric_only=True)],
        lambda rows, sums: [rows.groupby("term")["school_id"].nunique()],
    ],
    "clean_rt_rows.summary": [_excluded],
    "band_accuracy.scores": [lambda rows, sums: [100 * rows["gain"]]],
}


@pytest.mark.long
def test_each_in_full_command_gives_its_tables_numbers(demo_site, tmp_path, visit):
    site = Site.copy_of(demo_site.root, tmp_path / "site")
    pages = site.command("report", "--exact").stdout.splitlines()[1:]

    @cache
    def numbers_from(command):
        _, _, name, *options = shlex.split(command)
        rows, declared = site.export(name, *options), CATALOGUE.tables[name]
        key = [*CATALOGUE.partition_columns(declared), *declared.key]
        sums = list(_sums(rows, [c for c in dict.fromkeys(key) if 1 < rows[c].nunique() < 20]))
        worked = [part for how in WORKED_OUT.get(name, ()) for part in how(rows, sums)]
        parts = [rows.select_dtypes("number"), *sums, *worked]
        return np.concatenate([np.zeros(1), *(np.ravel(part.astype(float)) for part in parts)])

    def untraced(table, commands):
        stored = np.concatenate([numbers_from(command) for command in commands])
        for found in NUMBER.finditer(" ".join(table["values"])):
            value = float(found[0].rstrip("%").replace(",", "").replace("−", "-"))
            gaps = np.abs(stored * (100 if found[2] else 1) - value)
            if not (gaps <= 0.5001 * 10.0 ** -len(found[1] or "")).any():
                yield found[0]

    tables = [table for path in pages for table in visit(site.root / path).tables_with_commands()]
    assert len(pages) == 4 + 3 and len(tables) > 40  # the reports, and each term's page of schools
    faults = {table["caption"]: list(untraced(table, table["commands"])) for table in tables}
    assert {caption: numbers for caption, numbers in faults.items() if numbers} == {}
    regions = next(table for table in tables if "children by region" in table["caption"])
    assert list(untraced(regions, ["rt-platform export pack_comparison.schools"]))
