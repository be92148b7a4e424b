"""Each outcome asset's build: its inputs, passed to the functions that do the work."""

import pandas as pd

from rt_platform.base.schema.result import Result, Skip
from rt_platform.engine.graph.recipe import Inputs
from rt_platform.errors import InputError
from rt_platform.outcomes import agreement, anchor, comparison, reconciliation, schools
from rt_platform.outcomes.benchmark import benchmark, stacked
from rt_platform.outcomes.evidence import eligibility, in_pack, student_evidence
from rt_platform.outcomes.fitting import fit_pack, read_draws
from rt_platform.outcomes.norms import distance_days, required_norms
from rt_platform.outcomes.pack import score_pack
from rt_platform.outcomes.rates import tally
from rt_platform.outcomes.summaries import summaries
from rt_platform.outcomes.tables.anchor import FROM_PERCENTILE
from rt_platform.outcomes.tables.columns import PACKS
from rt_platform.outcomes.tables.eligibility import REASONS
from rt_platform.outcomes.type_gate import frame_names, type_gate_counts
from rt_platform.sampling.power_scaling import prior_sensitivity
from rt_platform.sampling.tables import DRAWS_FILE

NAMED_STUDENTS = ("pat_records.students", "teacher_ratings.students")


def outcome_evidence(inputs: Inputs) -> Result:
    records = inputs.table("pat_records")
    gated = records[records["gated"]]
    distance = distance_days(gated["tested_on"], inputs.partition.year, inputs.policy)
    gated = gated.assign(distance_days=distance)
    named = agreement.mentions({name: inputs.table(name) for name in NAMED_STUDENTS})
    return _result(
        "outcome_evidence",
        student_evidence(gated, inputs.table("teacher_ratings")),
        {"pat": gated, "type_gate": type_gate_counts(records, inputs.policy)},
        year_levels=agreement.year_level_agreement(named),
        pat_types=_types(gated),
    )


def outcome_eligibility(inputs: Inputs) -> Result:
    roster, evidence = inputs.table("roster"), inputs.table("outcome_evidence")
    blocked = [a.partition for a in inputs.absences("responses.students") if a.status == "blocked"]
    if blocked and roster.empty:
        raise InputError(
            f"The responses of {', '.join(blocked)} are blocked, and without a roster they are "
            "needed to count the year's students. Mend them, or deliver a roster."
        )
    delivered = {"roster": roster, **{name: inputs.table(name) for name in NAMED_STUDENTS}}
    delivered["responses"] = agreement.latest_sittings(inputs.table("responses.students"))
    named = agreement.mentions(delivered)
    others = named if roster.empty else roster
    students = eligibility(evidence, others)
    counts = tally(students["reason"], REASONS)
    on_roster = roster.empty | evidence["student_id"].isin(roster["student_id"])
    return _result(
        "outcome_eligibility",
        students,
        {"counts": counts},
        notes={
            "students from": "every input" if roster.empty else "the roster",
            "blocked terms whose year levels were not compared": ", ".join(blocked) or "none",
        },
        year_levels=agreement.year_level_agreement(named),
        ids=agreement.id_agreement(named),
        off_roster=named[named["student_id"].isin(evidence["student_id"][~on_roster])].assign(
            on_roster=False
        ),
        totals=reconciliation.eligibility_totals(students, counts, evidence, others),
    )


def fit(pack: str, inputs: Inputs) -> Result:
    name, policy = f"fit_pack_{pack.lower()}", inputs.policy
    students = in_pack(inputs.table("outcome_evidence"), pack)
    fitted = fit_pack(students, inputs.table("outcome_evidence.pat"), policy, inputs.scratch, name)
    if fitted.fit.status == "fail":
        return Result({f"{name}.diagnostics": fitted.fit.diagnostics})
    threshold = policy.model_checks.prior_sensitivity_threshold
    sample: dict[str, str | int] = {
        "n_students": len(students),
        "n_fitted": fitted.n_fitted,
        "n_patterns": fitted.n_patterns,
        "reference_type": fitted.design.types[0],
    }
    tables = {
        name: fitted.fit.summary,
        f"{name}.diagnostics": fitted.fit.diagnostics,
        f"{name}.prior_sensitivity": prior_sensitivity(
            fitted.fit.scalars, fitted.fit.log_prior, threshold
        ),
        f"{name}.sample": pd.DataFrame([{"pack": pack, **sample}]),
    }
    notes = {**sample, "cmdstan": fitted.fit.cmdstan_version}
    return Result(tables, files={DRAWS_FILE: fitted.fit.netcdf()}, notes=notes)


def outcome_pack(pack: str, inputs: Inputs) -> Result:
    fit_name = f"fit_pack_{pack.lower()}"
    pat = inputs.table("outcome_evidence.pat")
    scored = score_pack(
        in_pack(inputs.table("outcome_evidence"), pack),
        pat,
        read_draws(inputs.file(fit_name, DRAWS_FILE)),
        inputs.policy,
    )
    parts = {part: rows.assign(pack=pack) for part, rows in summaries(scored).items()}
    status = inputs.table(f"{fit_name}.diagnostics")["status"].item()
    eligible = inputs.table("outcome_eligibility")
    return _result(
        f"outcome_pack_{pack.lower()}",
        scored.students.assign(fit_status=status),
        parts,
        notes={"groups removed whole as inconclusive": int(parts["groups"]["removed_whole"].sum())},
        pat_types=_types(pat),
        patterns=reconciliation.rows_per_pattern(scored.students),
        totals=reconciliation.pack_totals(pack, scored.students, parts, eligible),
    )


def pack_comparison(inputs: Inputs) -> Result:
    both = comparison.overlap(inputs.table("outcome_pack_a"), inputs.table("outcome_pack_b"))
    rated = schools.departures(
        inputs.table("outcome_evidence"), inputs.table("outcome_evidence.pat")
    )
    parts = {
        "students": both,
        "flips": comparison.flips(both),
        "schools": schools.by_school(rated),
        "school_spread": schools.school_spread(rated),
    }
    eligible = inputs.table("outcome_eligibility")
    return _result(
        "pack_comparison",
        comparison.agreement(both),
        parts,
        totals=reconciliation.comparison_totals(both, parts["flips"], parts["schools"], eligible),
    )


def anchor_truth(inputs: Inputs) -> Result:
    policy, records = inputs.policy, inputs.table("pat_records")
    if not records["gated"].any():
        raise Skip("no PAT record passes the type gate")
    norms = required_norms(policy, records.loc[records["gated"], "year_level"].unique())
    judged = anchor.judge_percentiles(records, policy)
    gated = judged[judged["gated"]]
    distance = distance_days(gated["tested_on"], inputs.partition.year, policy)
    truth = anchor.anchor_truth(gated.assign(distance_days=distance), norms)
    frames = anchor.frames(gated)
    by_percentile = truth[truth["truth_source"] == FROM_PERCENTILE]
    return _result(
        "anchor_truth",
        truth,
        {"provenance": anchor.provenance(truth), "frames": frames, "pairs": anchor.pairs(judged)},
        pat_types=_types(truth),
        percentile_frames=frame_names(by_percentile).drop_duplicates().to_frame("frame"),
        trusted_frames=anchor.reliability(frames, policy.outcomes.anchor_truth),
        totals=reconciliation.truth_totals(truth, inputs.table("outcome_eligibility")),
    )


def anchor_benchmark(inputs: Inputs) -> Result:
    packs = {pack: inputs.table(f"outcome_pack_{pack.lower()}") for pack in PACKS}
    truth, policy = inputs.table("anchor_truth"), inputs.policy.outcomes
    by_pack = {
        pack: benchmark(rows, inputs.table(f"outcome_pack_{pack.lower()}.by_rating"), truth, policy)
        for pack, rows in packs.items()
    }
    parts = stacked(by_pack, "pack")
    totals = reconciliation.benchmark_totals(parts, packs, inputs.table("outcome_eligibility"))
    return _result("anchor_benchmark", parts.pop("confusion"), parts, totals=totals)


def _types(records: pd.DataFrame) -> pd.DataFrame:
    return records[["pat_type"]].drop_duplicates()


def _result(
    asset: str,
    table: pd.DataFrame,
    parts: dict[str, pd.DataFrame],
    notes: dict[str, str | int] | None = None,
    **evidence: pd.DataFrame,
) -> Result:
    tables = {asset: table, **{f"{asset}.{part}": rows for part, rows in parts.items()}}
    return Result(tables, evidence=evidence, notes=notes or {})
