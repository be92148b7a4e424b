"""The tables behind the gates on external validity, fairness and stability."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rt_platform.analysis.evidence.verdict import MET, NO_EVIDENCE, NOT_MET
from rt_platform.base.policy.profiles import Evidence
from rt_platform.reports import cells, marks, names, rounding
from rt_platform.reports.blocks import (
    Blocks,
    Entries,
    Figure,
    Finding,
    Subheading,
    Table,
    open_question,
)
from rt_platform.reports.cells import TOO_FEW
from rt_platform.reports.charts import Chart
from rt_platform.reports.response_times.gates import JUDGED, STATUSES
from rt_platform.reports.response_times.profiles import NAMES
from rt_platform.reports.section import Results, Section, for_each, in_order, tolerant

POPULATIONS = {"conclusive": "Conclusive children", "with_follow_up": "With follow-up children"}
SCHOOL = "school_id"
_GATE_IS = {NOT_MET: "is not met", NO_EVIDENCE: "lacks evidence", MET: "is met"}


def _compose(results: Results) -> Blocks:
    rules = results.policy.evidence
    yield from _validity(results["evidence_gates.external_validity"], rules)
    yield from _fairness(results, rules)
    yield from _stability(
        results["evidence_gates.stability"], results["evidence_gates.profile_stability"], rules
    )
    yield from _label_stability(results["evidence_gates.label_stability"], rules)


def _validity(gains: pd.DataFrame, rules: Evidence) -> Blocks:
    yield Subheading("External validity")
    if gains.empty:
        yield "There are too few end-of-year outcomes to ask whether speed helps to predict them."
        yield open_question(
            "Whether speed predicts end-of-year risk.", "There are too few outcomes."
        )
        return
    yield (
        "Speed is worth reporting only if it predicts end-of-year risk in Pack B better than "
        "achievement alone. A joint model must also beat achievement with the speeds of T1b or "
        "T1c. Each model is tested on schools that it was not trained on."
    )
    gains = in_order(gains, group=None, model=JUDGED, population=POPULATIONS)
    gains = gains.assign(
        label=gains["model"].map(names.model) + " over " + gains["baseline"].map(names.model)
    )
    interval = f"{100 * rules.interval:g}% intervals"
    data = gains.assign(
        panel=gains["group"],
        series=gains["population"].map(POPULATIONS),
        value=gains["brier_gain"],
        lower=gains["brier_gain_lower"],
        upper=gains["brier_gain_upper"],
    )
    yield Figure(
        "Gain in predicting end-of-year risk",
        f"Lines are {interval}. The gate needs all of a model's lines wholly right of zero.",
        Chart(marks.INTERVALS, data, "Gain in Brier score", "Comparison", reference=0),
    )
    yield Table(
        "Prediction of end-of-year risk among conclusive children.",
        ["Year level", "Comparison"],
        ["Children", "AUC", "Gain in AUC", "Brier score", "Gain in Brier score"],
        [
            [
                *(row.group, row.label, cells.count(row.n_students), cells.number(row.auc, 3)),
                cells.estimate(row.auc_gain, row.auc_gain_lower, row.auc_gain_upper, 3),
                cells.number(row.brier, 3),
                cells.estimate(row.brier_gain, row.brier_gain_lower, row.brier_gain_upper, 3),
            ]
            for row in gains[gains["population"] == "conclusive"].itertuples()
        ],
        note=f"A gain above zero is an improvement in both measures. Brackets hold {interval}.",
        export="evidence_gates.external_validity",
    )
    timed = gains[gains["baseline"] == "a2"].groupby(["group", "model"], sort=False)
    helps = timed["brier_gain_lower"].agg(lambda ends: (ends > 0).sum() == len(POPULATIONS))
    if helps.any():
        who = cells.listed(f"{names.model(model)} ({group})" for group, model in helps[helps].index)
        yield Finding("Speed can add to the prediction of risk.", f"A2 is improved on by {who}.")
    elif len(helps):
        yield open_question(
            "That speed helps to predict end-of-year risk.",
            "Neither a model nor the profiles clearly improve on achievement alone.",
        )


def _subgroup_rows(groups: pd.DataFrame, count: str, *rates: str) -> Iterator[Entries]:
    listed = groups[rounding.is_enough(groups["n_students"])]
    for row in in_order(listed, group=None, grouping=None).itertuples():
        share = cells.share(getattr(row, count) / row.n, row.n_students)
        # A ratio is from exact counts, so it would give away a small one.
        is_shown = share is not TOO_FEW and rounding.is_enough(getattr(row, count))
        yield [
            *(row.group, f"{names.words(row.grouping)}: {row.subgroup}"),
            cells.count(row.n_students),
            *(cells.share(getattr(row, name), row.n_students) for name in rates),
            share,
            cells.estimate(row.ratio, row.lower, row.upper, 1) if is_shown else TOO_FEW,
            STATUSES.get(row.status, cells.BLANK),  # a closed year may have none
        ]


def _fairness(results: Results, rules: Evidence) -> Blocks:
    yield Subheading("Fairness")
    yield (
        "A group's rate of at-risk bands, and of adverse profiles (rapid risk, and slow with low "
        "accuracy), is compared with that of other children of like A2 achievement in the same "
        f"term. The limit of {rules.max_adverse_ratio:g} times is met when the whole interval is "
        "within it, and not met when the whole interval is over it."
    )
    gates = results["evidence_gates"].query("gate == 'fairness'")
    for model, export, labels, count, rates in (
        ("live_bands", "evidence_gates.band_fairness", "at-risk bands", "n_at_risk", {}),
        (
            "profiles",
            "evidence_gates.fairness",
            "adverse profiles",
            "n_adverse",
            {"rapid_rate": "Rapid answers"},
        ),
    ):
        groups = results[export]
        subgroups = groups[groups["grouping"] != SCHOOL]
        yield Table(
            f"{labels.capitalize()}, by subgroup.",
            ["Year level", "Subgroup"],
            ["Children", *rates.values(), f"Sittings with {labels}", "Ratio to the rest", "Limit"],
            list(_subgroup_rows(subgroups, count, *rates)),
            note=cells.unlisted("subgroup"),
            export=export,
        )
        yield from _schools(groups[groups["grouping"] == SCHOOL], labels)
        # Where a closed year's groups have no status, its gate was met on too little evidence.
        judged = gates[(gates["model"] == model) & subgroups["status"].notna().all()]
        yield _fairness_finding(judged, labels, rules.max_adverse_ratio)


def _schools(schools: pd.DataFrame, labels: str) -> Blocks:
    for group, own in schools.dropna(subset="lower").groupby("group"):
        if over := own["credibly_over"].sum():
            yield (
                "Schools are no part of the fairness gate, and are compared only for audit. In "
                f"{group}, {labels} are unusually common in {over:,} of {len(own):,} schools, "
                "which the export names."
            )


def _fairness_finding(gates: pd.DataFrame, labels: str, limit: float) -> Finding:
    """From the gate itself, so that the page has one verdict on it."""
    if len(gates) and (gates["status"] == MET).all():
        return Finding(
            f"{labels.capitalize()} fall evenly on the subgroups.",
            f"In {cells.listed(gates['group'])}, a rate over {limit:g} times that of like children "
            "is ruled out for each.",
            of_all=True,
        )
    states = [
        f"{_GATE_IS[status]} in {cells.listed(own['group'])}"
        for status in _GATE_IS
        if len(own := gates[gates["status"] == status])
    ]
    return open_question(
        f"That {labels} fall evenly on the subgroups.",
        f"Their fairness gate {', and '.join(states) or 'was not judged'}.",
        leads=bool((gates["status"] == NOT_MET).any()),
    )


def _terms(row: Any) -> str:
    return f"{names.term(row.first_term)} and {names.term(row.second_term)}"


def _stability(speeds: pd.DataFrame, labels: pd.DataFrame, rules: Evidence) -> Blocks:
    yield Subheading("Stability")
    speeds = speeds[(speeds["model"] == "t1c") & (rounding.is_enough(speeds["n"]))]
    if speeds.empty:
        yield "Too few children have a T1c speed in two terms for its stability to be judged."
        yield open_question("Whether a child's speed lasts.", "Too few have a speed in two terms.")
        return
    keys = ["group", "family", "first_term", "second_term"]
    both = speeds.rename(columns={"trait": "family"}).merge(labels[[*keys, "kappa"]], how="left")
    yield Table(
        "The same children in two terms.",
        ["Year level", "Family", "Terms"],
        ["Children", "Correlation of T1c speeds", "Agreement of profiles (kappa)"],
        [
            [
                *(row.group, names.words(row.family), _terms(row), cells.count(row.n)),
                cells.estimate(row.correlation, row.lower, row.upper),
                cells.number(row.kappa),
            ]
            for row in both.itertuples()
        ],
        note="Kappa is 0 for agreement by chance, and 1 for full agreement.",
        export="evidence_gates.stability evidence_gates.profile_stability",
    )
    stable = speeds["correlation"].min() >= rules.min_stability
    yield Finding(
        "A child's speed carries over between terms."
        if stable
        else "That speed is stable between terms.",
        f"Family speeds correlate {cells.span(speeds['correlation'])} from one term to another; "
        f"the gate asks for {rules.min_stability:g}.",
        established=stable,
    )


def _kappas(pairs: pd.DataFrame) -> cells.Cell | str:
    """A kappa of a few children gives their counts away: 0.8 is two in both terms, and one more."""
    return cells.span(pairs["kappa"]) if rounding.is_enough(pairs["n_holders"]).all() else TOO_FEW


def _label_stability(labels: pd.DataFrame, rules: Evidence) -> Blocks:
    judged = labels[labels["n"] >= rules.min_students].dropna(subset="kappa")
    yield Table(
        "Whether the same children have an adverse profile in two terms.",
        ["Year level", "Family", "Profile"],
        ["Kappa, over the pairs of terms"],
        [
            [group, names.words(family), NAMES[profile], _kappas(own)]
            for (group, family, profile), own in judged.groupby(["group", "family", "profile"])
        ],
        note=f"The profiles' gate asks for {rules.min_label_kappa:g} of each.",
        export="evidence_gates.label_stability",
    )
    if len(weak := judged.loc[judged["kappa"] < rules.min_label_kappa, "profile"]):
        which = cells.listed(f'"{NAMES[profile].lower()}"' for profile in weak)
        yield open_question(
            "That an adverse profile lasts.",
            f"Between some terms, kappa is under {rules.min_label_kappa:g} for {which}.",
        )


SECTION = Section(
    "Validity, fairness and stability",
    _compose,
    (
        tolerant("evidence_gates"),
        *for_each("evidence_gates.{}", ("external_validity", "fairness", "band_fairness")),
        *for_each("evidence_gates.{}", ("stability", "profile_stability", "label_stability")),
    ),
)
