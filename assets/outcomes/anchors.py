"""Anchor truth, and the packs judged against it."""

from rt_platform.assets.outcomes.reading import (
    ELIGIBILITY_REASONS,
    RECORDS,
    both_packs,
    pat_types_of,
    result_of,
)
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.engine.graph.recipe import Inputs, Read, recipe
from rt_platform.outcomes import anchor, reconciliation
from rt_platform.outcomes.benchmark import BENCHMARK_POLICY, benchmark, paired, stacked_by
from rt_platform.outcomes.growth import GROWTH_POLICY, carried
from rt_platform.outcomes.norms import required_norms
from rt_platform.outcomes.tables.anchor import ANCHOR_TRUTH, BENCHMARK, FROM_PERCENTILE
from rt_platform.outcomes.tables.columns import PACKS
from rt_platform.outcomes.type_gate import TYPE_GATE_POLICY, frame_names


@recipe(
    Scope.YEAR,
    *ANCHOR_TRUTH,
    reads=(Read("pat_records", RECORDS), ELIGIBILITY_REASONS),
    policy=(*GROWTH_POLICY, *TYPE_GATE_POLICY, "outcomes.anchor_truth"),
    code_version=3,
)
def anchor_truth(inputs: Inputs) -> Result:
    """A student with gated PAT, and whether that PAT puts them below P25."""
    policy, records = inputs.policy, inputs.table("pat_records")
    if not records["gated"].any():
        raise Skip("no PAT record passes the type gate")
    norms = required_norms(policy, records.loc[records["gated"], "year_level"].unique())
    judged = anchor.judge_percentiles(records, policy)
    gated = judged[judged["gated"]]
    truth = anchor.anchor_truth(carried(gated, inputs.partition.year, policy), norms)
    frames = anchor.frames(gated)
    by_percentile = truth[truth["truth_source"] == FROM_PERCENTILE]
    return result_of(
        "anchor_truth",
        truth,
        {"provenance": anchor.provenance(truth), "frames": frames, "pairs": anchor.pairs(judged)},
        pat_types=pat_types_of(truth),
        percentile_frames=frame_names(by_percentile).drop_duplicates().to_frame("frame"),
        trusted_frames=anchor.reliability(frames, policy.outcomes.anchor_truth),
        totals=reconciliation.truth_totals(truth, inputs.table("outcome_eligibility")),
    )


@recipe(
    Scope.YEAR,
    *BENCHMARK,
    reads=(
        Read("anchor_truth", ("student_id", "below_p25", "truth_source")),
        *both_packs(
            "student_id",
            "year_level",
            "rating",
            "p_below_p25",
            "inconclusive",
            "inconclusive_reason",
            "decision",
        ),
        *(Read(f"outcome_pack_{pack.lower()}.by_rating") for pack in PACKS),
        ELIGIBILITY_REASONS,
    ),
    policy=BENCHMARK_POLICY,
    code_version=3,
)
def anchor_benchmark(inputs: Inputs) -> Result:
    """A confusion matrix against anchor truth, with and without own PAT."""
    packs = {pack: inputs.table(f"outcome_pack_{pack.lower()}") for pack in PACKS}
    truth, policy = inputs.table("anchor_truth"), inputs.policy.outcomes
    tables = {
        pack: (rows, inputs.table(f"outcome_pack_{pack.lower()}.by_rating"))
        for pack, rows in packs.items()
    }
    parts = stacked_by(
        {pack: benchmark(*own, truth, policy) for pack, own in tables.items()}, "pack"
    )
    parts["paired"] = paired(tables, truth, policy)
    totals = reconciliation.benchmark_totals(parts, packs, inputs.table("outcome_eligibility"))
    return result_of("anchor_benchmark", parts.pop("confusion"), parts, totals=totals)
