"""The exclusion ledger, by reason and by probe."""

from collections.abc import Iterator

import pandas as pd

from rt_platform.contract.tables import CLEAN
from rt_platform.reports import cells, marks, names
from rt_platform.reports.blocks import Blocks, Entries, Figure, Finding, Table
from rt_platform.reports.cells import HIDDEN, Cell
from rt_platform.reports.charts import Chart
from rt_platform.reports.disclosure import Parts, hidden_rates, is_safe_rate
from rt_platform.reports.section import Results, Section, tolerant

LEDGER = "clean_rt_rows.summary"
REASONS = {
    CLEAN: "Clean",
    "set_aside": "File set aside",
    "withdrawn": "Consent withdrawn",
    "duplicate": "Repeat of an earlier row",
    "superseded": "Another attempt counts",
    "practice": "Practice or instruction screen",
    "speed_anchor": "Speed anchor, not mathematics",
    "untimed": "Untimed probe",
    "deferred": "Timing not yet validated",
    "legacy_form": "Legacy form",
    "not_scorable": "No score",
    "missing_rt": "No recorded time",
    "zero_rt": "Time of zero",
}
LOST = ("missing_rt", "zero_rt")
# These fall in any probe, so no other table gives their counts: the best ones to hide with.
SCATTERED = (*LOST, "not_scorable", "duplicate", "superseded", "practice")


def by_reason(ledger: pd.DataFrame) -> dict[str, Parts]:
    """Each term's delivered rows."""
    sums = ledger.pivot_table("n_rows", "reason", "term", "sum", fill_value=0)
    sums = sums.reindex([reason for reason in REASONS if reason in sums.index])
    return {str(term): Parts.of(sums[term], first=SCATTERED) for term in sums}


def reasons_figure(ledger: pd.DataFrame) -> Figure:
    bars = [
        (names.term(term), "", REASONS[reason], n, parts.counts.sum())
        for term, parts in by_reason(ledger).items()
        for reason, n in parts.counts.mask(parts.hidden).items()
    ]
    data = pd.DataFrame(bars, columns=["panel", "series", "label", "n", "total"])
    share = data["n"] / data["total"]
    text = share.map(cells.percent).mask(share.isna(), HIDDEN.text)
    return Figure(
        "What became of the delivered rows",
        "Each bar is a share of its term's rows.",
        Chart(marks.BARS, data.assign(value=100 * share, text=text), "Rows (%)", "Reason", 3),
    )


def _by_reason(results: Results) -> Blocks:
    yield (
        "A row is clean when it is a scored answer to a timed probe, with a time above zero. "
        "Every other row is left out of the speed models for one reason, the first in the table "
        "that applies. A scored answer with no usable time still counts in the live bands."
    )
    ledger = results[LEDGER]
    terms = by_reason(ledger)
    reasons = next(iter(terms.values())).counts.index
    rows: list[Entries] = [
        [REASONS[reason], *(cells.count(p.count(reason), p.total) for p in terms.values())]
        for reason in reasons
    ]
    totals = [cells.total(parts.total) for parts in terms.values()]
    yield Table(
        "Delivered rows by reason.",
        ["Reason"],
        [names.term(term) for term in terms],
        [*rows, [Cell("Delivered", tone="strong"), *totals]],
        export=LEDGER,
    )
    yield reasons_figure(ledger)
    yield from _findings(list(terms.values()))


def _findings(terms: list[Parts]) -> Blocks:
    counts = pd.concat([parts.counts for parts in terms]).groupby(level=0).sum()
    clean, lost = counts.get(CLEAN, 0), counts.filter(LOST).sum()
    if all(parts.count(CLEAN) is not None for parts in terms) and counts.sum():
        yield Finding(
            f"{cells.percent(clean / counts.sum())} of delivered rows can enter the speed models.",
            f"That is {clean:,} rows. Each of the others has a recorded reason.",
        )
    if not lost and clean and all(parts.count(*LOST) is not None for parts in terms):
        yield Finding("No timed answer lacks a time.", "None is missing, and none is zero.")
    elif clean and all(parts.count(*LOST) is not None for parts in terms):
        yield Finding(
            f"{cells.percent(lost / (lost + clean), 1)} of scored, timed answers lost their time.",
            "It is missing, or recorded as zero.",
        )


def _by_probe(results: Results) -> Blocks:
    ledger = results[LEDGER]
    terms = by_reason(ledger)
    yield Table(
        "Delivered and clean rows by term and probe.",
        ["Term", "Year level", "Probe"],
        ["Delivered", "Clean", "Excluded"],
        [
            [names.term(term), *row]
            for term, rows in ledger.groupby("term")
            for row in _probe_rows(rows.dropna(subset="probe"), terms[term].hidden.any())
        ],
        remarks=["Commonest reason"],
        note="Withdrawn rows and files set aside belong to no probe. Where the table of reasons "
        "hides a count, that term's rows are rounded here.",
        export=LEDGER,
    )


def _probe_rows(ledger: pd.DataFrame, rounded: bool) -> Iterator[Entries]:
    sums = ledger.pivot_table("n_rows", ["year_level", "probe"], "reason", "sum", fill_value=0)
    delivered, excluded = sums.sum(axis="columns"), sums.drop(columns=CLEAN, errors="ignore")
    left_out = excluded.sum(axis="columns").astype(int)
    hidden = ~is_safe_rate(left_out, delivered) if rounded else hidden_rates(left_out, delivered)
    size = cells.about if rounded else cells.count
    for probe, n in delivered.items():
        labels, out = [names.level(probe[0]), probe[1]], left_out[probe]
        if hidden[probe]:
            yield [*labels, cells.about(n), HIDDEN, HIDDEN, ""]
        else:
            reason = REASONS[excluded.loc[probe].idxmax()] if out else ""
            yield [*labels, size(n), size(n - out), cells.percent(out / n), reason]


BY_REASON = Section("Exclusions by reason", _by_reason, (tolerant(LEDGER),))
BY_PROBE = Section("Exclusions by probe", _by_probe, (tolerant(LEDGER),))
