"""What the screener's assets read of the issued bands, and of the children who were given them."""

from dataclasses import replace

import pandas as pd

from rt_platform.analysis.evidence.children import memberships
from rt_platform.analysis.screener.issued import issued_bands, with_a2, with_pack_b, with_pat
from rt_platform.assets.outcomes.reading import GATED_RECORDS
from rt_platform.base.schema.columns import PERSON
from rt_platform.base.schema.result import Skip
from rt_platform.engine.graph.recipe import Inputs, Need, Read

BANDS = (Read("live_bands"), Read("late_bands", need=Need.TOLERANT))


def read_a2(need: Need) -> Read:
    return Read("fit_a2.persons", (*PERSON, "mean", "sd", "n_rows", "fit_status"), need)


def read_outcomes(need: Need) -> tuple[Read, ...]:
    posterior = ("eta_hat", "eta_se", "p_below_p25", "fit_status")
    return (
        Read("outcome_pack_b", ("student_id", "year_level", *posterior), need),
        Read("outcome_pack_b.cuts", ("year_level", "norm_mean", "norm_sd"), need),
        Read("fit_pack_b", ("parameter", "mean"), need),
        replace(GATED_RECORDS, need=need),
    )


def read_schools(need: Need) -> Read:
    return Read("outcome_eligibility", ("student_id", "school_id"), need)


def banded_children(inputs: Inputs) -> pd.DataFrame:
    """Each issued band, with the child's A2 score if they have one."""
    bands = issued_bands(inputs.table("live_bands"), inputs.table("late_bands"))
    if bands.empty:
        raise Skip("No child has a live band.")
    return with_a2(bands, inputs.table("fit_a2.persons"))


def fit_status(*results: pd.DataFrame) -> str | None:
    """The worst status of the fits behind these results, if any has rows."""
    statuses = {status for rows in results for status in rows["fit_status"].unique()}
    return "warn" if "warn" in statuses else next(iter(statuses), None)


def with_outcomes(children: pd.DataFrame, inputs: Inputs) -> pd.DataFrame:
    """Add PAT, Pack B, and a school for each child whose export named none."""
    schools = memberships(children, [inputs.table("outcome_eligibility")], [])["school_id"]
    fit, norms = inputs.table("fit_pack_b"), inputs.table("outcome_pack_b.cuts")
    children = with_pat(children, inputs.table(GATED_RECORDS.table), fit, norms)
    children = children.assign(school_id=schools.array)
    return with_pack_b(children, inputs.table("outcome_pack_b"), fit)
