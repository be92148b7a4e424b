"""The two outcome packs, their fits and their comparison."""

from functools import partial

import pandas as pd

from rt_platform.assets.outcomes.reading import (
    ELIGIBILITY_REASONS,
    GATED_RECORDS,
    STUDENT,
    both_packs,
    pat_types_of,
    result_of,
)
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result
from rt_platform.engine.graph.recipe import Inputs, Read, Recipe, recipe
from rt_platform.outcomes import comparison, reconciliation, schools
from rt_platform.outcomes.design import DESIGN_POLICY
from rt_platform.outcomes.evidence import in_pack
from rt_platform.outcomes.fitting import fit_pack, read_draws
from rt_platform.outcomes.labels import LABEL_POLICY
from rt_platform.outcomes.model import PROGRAM
from rt_platform.outcomes.pack import score_pack
from rt_platform.outcomes.summaries import summaries
from rt_platform.outcomes.tables.fits import fit_tables
from rt_platform.outcomes.tables.packs import COMPARISON, pack_tables
from rt_platform.outcomes.type_gate import TYPE_GATE_POLICY
from rt_platform.sampling.power_scaling import prior_sensitivity
from rt_platform.sampling.tables import DRAWS_FILE, FIT_POLICY

_WHO = {"A": "children with PAT and their rated schoolmates", "B": "everyone with any evidence"}


def _fit(pack: str) -> Recipe:
    return Recipe(
        group="outcomes",
        scope=Scope.YEAR,
        name=f"fit_pack_{pack.lower()}",
        description=f"A parameter of the measurement model of PAT and ratings, on {_WHO[pack]}.",
        tables=fit_tables(pack),
        build=partial(fit, pack),
        reads=(
            Read("outcome_evidence", (*STUDENT, "source", "rating", "pat_backed_school")),
            GATED_RECORDS,
        ),
        policy=(
            *FIT_POLICY,
            *DESIGN_POLICY,
            "outcomes.priors",
            "calibration.max_persons",
            "model_checks.prior_sensitivity_threshold",
        ),
        program=PROGRAM,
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


def _pack(pack: str) -> Recipe:
    fit = f"fit_pack_{pack.lower()}"
    return Recipe(
        group="outcomes",
        scope=Scope.YEAR,
        name=f"outcome_pack_{pack.lower()}",
        description=f"A student's attainment, risk and decision in Pack {pack}: {_WHO[pack]}.",
        tables=pack_tables(pack),
        build=partial(outcome_pack, pack),
        reads=(
            Read(fit, ("parameter", "mean"), files=(DRAWS_FILE,)),
            Read(f"{fit}.diagnostics", ("status",)),
            Read("outcome_evidence"),
            GATED_RECORDS,
            ELIGIBILITY_REASONS,
        ),
        policy=(*DESIGN_POLICY, *LABEL_POLICY, *TYPE_GATE_POLICY),
    )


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
    return result_of(
        f"outcome_pack_{pack.lower()}",
        scored.students.assign(fit_status=status),
        parts,
        notes={"groups removed whole as inconclusive": int(parts["groups"]["removed_whole"].sum())},
        pat_types=pat_types_of(pat),
        patterns=reconciliation.rows_per_pattern(scored.students),
        totals=reconciliation.pack_totals(pack, scored.students, parts, eligible),
    )


@recipe(
    Scope.YEAR,
    *COMPARISON,
    reads=(
        *both_packs("student_id", "year_level", "source", "eta_hat", "p_below_p25", "decision"),
        Read("outcome_evidence", (*STUDENT, "rating", "pat_backed_school")),
        GATED_RECORDS,
        ELIGIBILITY_REASONS,
    ),
)
def pack_comparison(inputs: Inputs) -> Result:
    """An estimate in Pack A against Pack B, and how far schools differ in rating."""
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
    return result_of(
        "pack_comparison",
        comparison.agreement(both),
        parts,
        totals=reconciliation.comparison_totals(both, parts["flips"], parts["schools"], eligible),
    )


fit_pack_a = _fit("A")
fit_pack_b = _fit("B")
outcome_pack_a = _pack("A")
outcome_pack_b = _pack("B")
