"""The exclusion ledger, by reason and by probe."""

from collections.abc import Iterator

import pandas as pd

from rt_platform.contract.tables import CLEAN
from rt_platform.reports import cells, marks, names, rounding
from rt_platform.reports.blocks import Blocks, Entries, Figure, Finding, Table
from rt_platform.reports.cells import TOO_FEW, Cell
from rt_platform.reports.charts import Chart
from rt_platform.reports.section import Results, Section, tolerant

LEDGER = "clean_rt_rows.summary"
REASONS = {
    CLEAN: "Clean",
    "set_aside": "Set aside",
    "withdrawn": "Consent withdrawn",
    "not_kept": "Left out by the file's layout",
    "duplicate": "Repeat of an earlier row",
    "superseded": "Another attempt counts",
    "other_year_level": "In the wrong year level",
    "practice": "Practice or instruction screen",
    "speed_anchor": "Speed anchor, not mathematics",
    "untimed": "Untimed probe",
    "deferred": "Timing not yet validated",
    "legacy_form": "Legacy form",
    "not_scorable": "No score",
    "missing_rt": "No recorded time",
    "zero_rt": "Time of zero",
}
RARE = "rare"
LABELS = {**REASONS, RARE: "Rarer reasons"}
LOST = ("missing_rt", "zero_rt")


def _by_term(ledger: pd.DataFrame) -> pd.DataFrame:
    """Delivered rows, with a row for each reason and a column for each term."""
    sums = ledger.pivot_table("n_rows", "reason", "term", "sum", fill_value=0)
    return sums.reindex([reason for reason in REASONS if reason in sums.index])


def _listed(terms: pd.DataFrame) -> pd.DataFrame:
    """A row of its own would say that a withheld count is not zero, so such reasons share one."""
    if rounding.is_exact():
        return terms
    is_listed = rounding.is_enough(terms).any(axis=1)
    rare = terms[~is_listed].sum().to_frame(RARE).T
    return pd.concat([terms[is_listed], rare]).rename_axis(index="reason", columns="term")


def reasons_figure(ledger: pd.DataFrame) -> Figure:
    bars = _listed(_by_term(ledger)).melt(value_name="n", ignore_index=False).reset_index()
    data = bars.assign(
        panel=bars["term"].map(names.term),
        series="",
        label=bars["reason"].map(LABELS),
        **marks.counted(bars["n"]),
    )
    return Figure(
        "What became of the delivered rows",
        "A row is one child's answer to one item.",
        Chart(marks.BARS, data, "Rows", "Reason"),
    )


def _by_reason(results: Results) -> Blocks:
    yield (
        "A row is clean when it is a scored answer to a timed probe, with a time above zero. "
        "Every other row is left out of the speed models for one reason, the first in the table "
        "that applies. A scored answer with no usable time still counts in the live bands."
    )
    ledger = results[LEDGER]
    terms = _by_term(ledger)
    rows: list[Entries] = [
        [LABELS[reason], *map(cells.count, counts, terms.sum())]
        for reason, counts in _listed(terms).iterrows()
    ]
    totals = [cells.total(n) for n in terms.sum()]
    yield Table(
        "Delivered rows by reason.",
        ["Reason"],
        [names.term(term) for term in terms],
        [*rows, [Cell("Delivered", tone="strong"), *totals]],
        export=LEDGER,
    )
    yield reasons_figure(ledger)
    yield from _findings(terms)


def _findings(terms: pd.DataFrame) -> Blocks:
    counts, when = terms.sum(axis="columns"), cells.listed(map(names.term, terms.columns))
    clean, lost = counts.get(CLEAN, 0), counts.filter(LOST).sum()
    if (usable := cells.share_of(clean, counts.sum())) is not TOO_FEW:
        yield Finding(
            f"In {when}, {usable} of delivered rows can enter the speed models.",
            f"That is {cells.count(clean)} rows. Each of the others has a recorded reason.",
        )
    if clean and (timeless := cells.share_of(lost, lost + clean, 1)) is not TOO_FEW:
        yield Finding(
            f"In {when}, {timeless} of scored, timed answers lost their time.",
            "A time is lost when it is missing, or recorded as zero.",
        )


def _by_probe(results: Results) -> Blocks:
    ledger = results[LEDGER]
    yield Table(
        "Delivered and clean rows by term and probe.",
        ["Term", "Year level", "Probe"],
        ["Delivered", "Clean", "Excluded"],
        [
            [names.term(term), *row]
            for term, rows in ledger.groupby("term")
            for row in _probe_rows(rows.dropna(subset="probe"))
        ],
        remarks=["Commonest reason"],
        note="Withdrawn rows and files set aside belong to no probe.",
        export=LEDGER,
    )


def _probe_rows(ledger: pd.DataFrame) -> Iterator[Entries]:
    sums = ledger.pivot_table("n_rows", ["year_level", "probe"], "reason", "sum", fill_value=0)
    delivered, excluded = sums.sum(axis="columns"), sums.drop(columns=CLEAN, errors="ignore")
    left_out = excluded.sum(axis="columns").astype(int)
    for probe, n in delivered.items():
        out = left_out[probe]
        reason = REASONS[excluded.loc[probe].idxmax()] if out and rounding.is_enough(out) else ""
        counts = [cells.count(n), cells.count(n - out), cells.count(out, n)]
        yield [names.level(probe[0]), probe[1], *counts, reason]


BY_REASON = Section("Exclusions by reason", _by_reason, (tolerant(LEDGER),))
BY_PROBE = Section("Exclusions by probe", _by_probe, (tolerant(LEDGER),))
