"""One child's results in words: their rows, their estimates, and the rule behind each label."""

import textwrap
from collections.abc import Iterator
from typing import Any

import pandas as pd

from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import ORIGIN, SHADOW_ONLY
from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.engine.audit import releases
from rt_platform.engine.audit.band_words import explained_bands
from rt_platform.engine.audit.child import Dossier


def explain(dossier: Dossier) -> str:
    sections = {
        "Delivered responses, and what the RT contract made of each": _responses(dossier),
        "Live bands, from the raw score alone": map(_prose, explained_bands(dossier)),
        "Released to the school's list": map(_prose, releases.explained(dossier)),
        "Model estimates": _estimates(dossier),
        "Not-reached items, under each method": _not_reached(dossier),
        f"How each sitting went ({SHADOW_ONLY})": _sittings(dossier),
        f"Profiles ({SHADOW_ONLY})": _profiles(dossier),
        "Outcome records": _outcome_records(dossier),
        "Outcome packs": _packs(dossier),
    }
    written = {title: list(parts) for title, parts in sections.items()}
    written["Results that are not current"] = [_prose(text) for text in dossier.not_current]
    return "\n\n".join(
        "\n".join([title, "=" * len(title), *parts]) for title, parts in written.items() if parts
    )


def _prose(text: str) -> str:
    return textwrap.fill(text, 100, subsequent_indent="  ")


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "-"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{round(value, 3):g}" if isinstance(value, float) else str(value)


def grid(frame: pd.DataFrame, columns: list[str]) -> Iterator[str]:
    if not frame.empty:
        yield frame[columns].astype(object).map(_cell).to_string(index=False)


def _policy(dossier: Dossier, partition: Partition) -> Policy:
    return dossier.resolver.periods.policy_for(partition)


def _responses(dossier: Dossier) -> Iterator[str]:
    rows = pd.concat(
        [dossier.table("responses"), dossier.table("late_responses").assign(late=True)]
    )
    item = ["term", "probe", "item_id"]
    cell = [*ORIGIN, "source_column"]
    own_rows = {"source_row": rows["source_row"].to_numpy("int64")}
    ledger = dossier.table("clean_rt_rows.excluded", own_rows)[[*cell, "reason"]]
    clean = dossier.table("clean_rt_rows")[item].assign(is_clean=True)
    rows = rows.merge(ledger, on=cell, how="left").merge(clean, on=item, how="left")
    entered = rows["reason"].fillna(rows["is_clean"].map({True: "clean"}))
    # The contract has not seen a late row, though an issued one may have had its file and row.
    rows["rt_contract"] = entered.where(rows["late"].isna(), rows["skipped_as"])
    rows = rows.sort_values(["term", *ORIGIN])
    yield from grid(rows, [*ORIGIN, "probe", "item_id", "score", "rt_sec", "rt_contract"])

    thresholds = dossier.table("item_p05_thresholds")
    flags = dossier.table("rapid_flags").merge(
        thresholds[["cohort", "year_level", "probe", "item_id", "threshold"]]
    )
    if not flags.empty:
        rapid = flags[flags["rapid_j2a"] | flags["rapid_j2b"]]
        yield f"\nClean rows that met a rapid threshold: {len(rapid.drop_duplicates(item))}."
        yield from grid(rapid, ["cohort", *item, "rt_sec", "threshold", "rapid_j2b", "rapid_j2a"])


def _estimates(dossier: Dossier) -> Iterator[str]:
    fits = [name for name in dossier.resolver.catalogue.tables if name.endswith(".persons")]
    rows = pd.concat(dossier.table(n).assign(fit=n.removesuffix(".persons")) for n in fits)
    columns = ["cohort", "term", "fit", "trait", "mean", "sd", "n_rows", "fit_status", "use"]
    yield from grid(rows.reindex(columns=columns).sort_values(columns[:2], kind="stable"), columns)


def _not_reached(dossier: Dossier) -> Iterator[str]:
    columns = ["cohort", "term", "probe", "n_not_reached", "method", "theta", "se"]
    yield from grid(dossier.table("not_reached_scores"), columns)


def _sittings(dossier: Dossier) -> Iterator[str]:
    columns = ["term", "probe", "state", "reason", "n_reached", "most_sec", "time_limit_sec"]
    yield from grid(dossier.table("response_states"), columns)
    for row in dossier.table("number_line_style").itertuples():
        yield _prose(
            f"{row.term}, number line: {row.style}, from {row.n_placements} placements with a mean "
            f"error of {_cell(row.mean_error)}, at {_cell(row.time_ratio)} times the usual time. "
            f"Meaning: {row.meaning} Teacher action: {row.teacher_action} "
            f"Warning: {row.misuse_warning}"
        )


def _profiles(dossier: Dossier) -> Iterator[str]:
    key = ["cohort", "term", "family"]
    wording = ["meaning", "teacher_action", "misuse_warning"]
    labels = dossier.table("profiles")[[*key, "profile", "reason", "response_state", *wording]]
    for row in labels.merge(dossier.table("audit_cohorts"), on=key).itertuples():
        cuts = _policy(dossier, Partition(Scope.COHORT, row.cohort, row.term[:4])).profiles
        # A closed year's labels may have been issued without either of these.
        sure = pd.notna(row.p_accuracy_not_high) * (
            f" Probability that true accuracy is not high: {_cell(row.p_accuracy_not_high)} (an "
            f"adverse label needs {cuts.adverse_probability})."
        )
        ending = pd.notna(row.response_state) * f" ({row.response_state})"
        action = pd.notna(row.teacher_action) * f" Teacher action: {row.teacher_action}"
        yield _prose(
            f"{row.term}, {row.family}, in cohort {row.cohort}: {row.profile}{ending}, by the "
            f"first rule that applies: {row.reason.replace('_', ' ')}. Clean rows: {row.n_rows} "
            f"(sufficient from {cuts.min_rows}). "
            f"Accuracy: {_cell(row.reached_accuracy)} (high from "
            f"{cuts.high_accuracy}, low up to {cuts.low_accuracy}). Rapid rows: {row.n_rapid}, "
            f"{row.n_rapid_correct} of them right (a pattern is {cuts.rapid_min_rows} or more, "
            f"{cuts.rapid_min_share:.0%} or more of rows, and at most "
            f"{cuts.rapid_max_accuracy:.0%} right). Speed: {_cell(row.speed)} (slow up to "
            f"{_cell(row.slow_max)}). Trailing rate: {_cell(row.trailing_rate)} (high above "
            f"{_cell(row.trailing_cut)}).{sure} Meaning: {row.meaning}{action} "
            f"Warning: {row.misuse_warning}"
        )


def _outcome_records(dossier: Dossier) -> Iterator[str]:
    for table, columns in {
        "roster": [*ORIGIN, "school_id", "year_level"],
        "teacher_ratings": [*ORIGIN, "rating"],
        "pat_records": [*ORIGIN, "pat_type", "scale_score", "percentile", "tested_on", "gated"],
        "outcome_evidence.pat": ["year", "tested_on", "scale_score", "carried_score"],
        "outcome_eligibility": ["year", "reason"],
        "anchor_truth": ["year", "below_p25", "truth_source", "carried_score", "p25_cut"],
    }.items():
        rows = dossier.table(table)
        if "carried_score" in columns:  # a year closed before scores were carried has none
            rows["carried_score"] = rows["carried_score"].fillna(rows["scale_score"])
        for lines in grid(rows, columns):
            yield f"{table}:\n{textwrap.indent(lines, '  ')}"


def _packs(dossier: Dossier) -> Iterator[str]:
    for pack in ("outcome_pack_a", "outcome_pack_b"):
        for row in dossier.table(pack).merge(dossier.table(f"{pack}.cuts")).itertuples():
            rules = _policy(dossier, Partition(Scope.YEAR, row.year, row.year)).outcomes
            text = (
                f"{row.year}, Pack {row.pack}: {row.decision}, from {row.source}. Attainment: "
                f"{row.eta_hat:.1f} with SE {row.eta_se:.1f}, so {row.risk_band} risk (High up to "
                f"{row.high_risk_cut:.1f}, Moderate up to {row.moderate_risk_cut:.1f}). "
                f"Probability of being below P25: {row.p_below_p25:.3f} (review from "
                f"{rules.review_threshold}, high_flag from {rules.operating_threshold})."
            )
            if row.inconclusive:
                text += (
                    f" Inconclusive for {row.inconclusive_reason}: the limits are an SE of "
                    f"{row.se_cut:.2f} and {rules.inconclusive_days} days from the nearest PAT."
                )
            elif row.eta_se > row.se_cut:
                text += f" The SE is over its limit of {row.se_cut:.2f}, which spares a flag."
            yield _prose(text + (" Marked for follow-up." if row.follow_up else ""))
