"""The outcome assets, each by school year."""

from functools import partial

from rt_platform.assets.outcomes import packs as builds
from rt_platform.base.schema.partition import Scope
from rt_platform.engine.graph.recipe import Need, Read, Recipe
from rt_platform.outcomes import deliveries
from rt_platform.outcomes.benchmark import BENCHMARK_POLICY
from rt_platform.outcomes.design import DESIGN_POLICY
from rt_platform.outcomes.labels import LABEL_POLICY
from rt_platform.outcomes.model import PROGRAM
from rt_platform.outcomes.norms import NORM_POLICY
from rt_platform.outcomes.patterns import RECORD
from rt_platform.outcomes.tables.anchor import ANCHOR_TRUTH, BENCHMARK
from rt_platform.outcomes.tables.columns import PACKS
from rt_platform.outcomes.tables.deliveries import PAT_RECORDS, ROSTER, TEACHER_RATINGS
from rt_platform.outcomes.tables.eligibility import ELIGIBILITY, EVIDENCE
from rt_platform.outcomes.tables.fits import fit_tables
from rt_platform.outcomes.tables.packs import COMPARISON, pack_tables
from rt_platform.outcomes.type_gate import TYPE_GATE_POLICY
from rt_platform.sampling.tables import DRAWS_FILE, FIT_POLICY

_recipe = partial(Recipe, group="outcomes", scope=Scope.YEAR)
_delivery = partial(_recipe, redact=deliveries.redact)

_STUDENT = ("student_id", "school_id", "year_level")
_NAMED_STUDENTS = (
    Read("pat_records.students"),
    Read("teacher_ratings.students", need=Need.OPTIONAL),
)
_RECORDS = (*_STUDENT, "pat_type", "scale_score", "percentile", "tested_on", "gated")
_GATED_RECORDS = Read("outcome_evidence.pat", ("student_id", *RECORD))
_ELIGIBILITY = Read("outcome_eligibility", ("student_id", "reason"))
_WHO = {"A": "children with PAT and their rated schoolmates", "B": "everyone with any evidence"}


def _fit(pack: str) -> Recipe:
    return _recipe(
        name=f"fit_pack_{pack.lower()}",
        description=f"A parameter of the measurement model of PAT and ratings, on {_WHO[pack]}.",
        tables=fit_tables(pack),
        build=partial(builds.fit, pack),
        reads=(
            Read("outcome_evidence", (*_STUDENT, "source", "rating", "pat_backed_school")),
            _GATED_RECORDS,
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


def _pack(pack: str) -> Recipe:
    fit = f"fit_pack_{pack.lower()}"
    return _recipe(
        name=f"outcome_pack_{pack.lower()}",
        description=f"A student's attainment, risk and decision in Pack {pack}: {_WHO[pack]}.",
        tables=pack_tables(pack),
        build=partial(builds.outcome_pack, pack),
        reads=(
            Read(fit, ("parameter", "mean"), files=(DRAWS_FILE,)),
            Read(f"{fit}.diagnostics", ("status",)),
            Read("outcome_evidence"),
            _GATED_RECORDS,
            _ELIGIBILITY,
        ),
        policy=(*DESIGN_POLICY, *LABEL_POLICY, *TYPE_GATE_POLICY),
    )


def _both_packs(*columns: str) -> tuple[Read, ...]:
    return tuple(Read(f"outcome_pack_{pack.lower()}", columns) for pack in PACKS)


RECIPES: tuple[Recipe, ...] = (
    _delivery(
        name="pat_records",
        description="A student's PAT sitting, and whether its type passes the type gate.",
        tables=PAT_RECORDS,
        build=lambda given: deliveries.pat_records(
            given.files, given.partition.year, given.policy, given.withdrawn
        ),
        policy=(
            "pat",
            "year_levels",
            *TYPE_GATE_POLICY,
            "outcomes.reference_date",
            "outcomes.max_score_distance_sd",
            "outcomes.max_record_days",
        ),
        inbox="pat",
    ),
    _delivery(
        name="teacher_ratings",
        description="A student's end-of-year rating by their teacher.",
        tables=TEACHER_RATINGS,
        build=lambda given: deliveries.teacher_ratings(given.files, given.policy, given.withdrawn),
        policy=("ratings", "year_levels.*.aliases", "outcomes.rating_categories"),
        inbox="ratings",
    ),
    _delivery(
        name="roster",
        description="An enrolled student, with their school, year level and subgroups.",
        tables=ROSTER,
        build=lambda given: deliveries.roster(given.files, given.policy, given.withdrawn),
        policy=("roster", "year_levels.*.aliases", "responses.subgroups"),
        inbox="roster",
    ),
    _recipe(
        name="outcome_evidence",
        description="A student with a rating or type-gated PAT: all that the pack fits read.",
        tables=EVIDENCE,
        build=builds.outcome_evidence,
        reads=(
            Read("pat_records", (*_RECORDS, "se")),
            Read("teacher_ratings", (*_STUDENT, "rating"), Need.OPTIONAL),
            *_NAMED_STUDENTS,
        ),
        policy=(*TYPE_GATE_POLICY, "outcomes.reference_date"),
    ),
    _recipe(
        name="outcome_eligibility",
        description="A student of the year, and why they are in both packs, in one or in neither.",
        tables=ELIGIBILITY,
        build=builds.outcome_eligibility,
        reads=(
            Read("outcome_evidence", (*_STUDENT, "source", "pat_backed_school")),
            Read("roster", (*_STUDENT, "source_file", "source_row"), Need.OPTIONAL),
            Read("responses.students", _STUDENT, Need.TOLERANT),
            *_NAMED_STUDENTS,
        ),
    ),
    *(_fit(pack) for pack in PACKS),
    *(_pack(pack) for pack in PACKS),
    _recipe(
        name="pack_comparison",
        description="An estimate in Pack A against Pack B, and how far schools differ in rating.",
        tables=COMPARISON,
        build=builds.pack_comparison,
        reads=(
            *_both_packs(
                "student_id", "year_level", "source", "eta_hat", "p_below_p25", "decision"
            ),
            Read("outcome_evidence", (*_STUDENT, "rating", "pat_backed_school")),
            _GATED_RECORDS,
            _ELIGIBILITY,
        ),
    ),
    _recipe(
        name="anchor_truth",
        description="A student with gated PAT, and whether that PAT puts them below P25.",
        tables=ANCHOR_TRUTH,
        build=builds.anchor_truth,
        reads=(Read("pat_records", _RECORDS), _ELIGIBILITY),
        policy=(
            *NORM_POLICY,
            *TYPE_GATE_POLICY,
            "outcomes.reference_date",
            "outcomes.anchor_truth",
        ),
    ),
    _recipe(
        name="anchor_benchmark",
        description="A confusion matrix against anchor truth, with and without own PAT.",
        tables=BENCHMARK,
        build=builds.anchor_benchmark,
        reads=(
            Read("anchor_truth", ("student_id", "below_p25", "truth_source")),
            *_both_packs(
                "student_id",
                "year_level",
                "rating",
                "p_below_p25",
                "inconclusive",
                "inconclusive_reason",
                "decision",
            ),
            *(Read(f"outcome_pack_{pack.lower()}.by_rating") for pack in PACKS),
            _ELIGIBILITY,
        ),
        policy=BENCHMARK_POLICY,
    ),
)
