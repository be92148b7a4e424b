"""The tables that every fit has."""

from rt_platform.base.schema.columns import (
    FIT_STATUS,
    ITEM_ID,
    PROBE,
    STUDENT_ID,
    TERM,
    USE,
    count,
    share,
)
from rt_platform.base.schema.table import Column, Table
from rt_platform.sampling.power_scaling import DIAGNOSES

FIT_POLICY = ("sampler", "diagnostics")
DRAWS_FILE = "draws.nc"

PARAMETER = Column("parameter", "text", "The parameter's name.")
MEAN = Column("mean", "number", "The posterior mean.")
SD = Column("sd", "number", "The posterior standard deviation.", minimum=0)


def _diagnostic(name: str, meaning: str) -> Column:
    """A failed fit may leave any diagnostic undefined."""
    return Column(name, "number", meaning, nullable=True, may_be_infinite=True)


def summary_table(asset: str) -> Table:
    return Table(
        asset,
        "a scalar parameter",
        key=("parameter",),
        columns=(
            PARAMETER,
            MEAN,
            SD,
            Column("q025", "number", "The lower end of the central 95% interval."),
            Column("q975", "number", "The upper end of the central 95% interval."),
            _diagnostic("r_hat", "Rank-normalised split R-hat."),
            _diagnostic("ess_bulk", "The bulk effective sample size."),
            _diagnostic("ess_tail", "The tail effective sample size."),
            Column("note", "text", "What a reader must know of this estimate.", nullable=True),
        ),
    )


def diagnostics_table(asset: str) -> Table:
    return Table(
        f"{asset}.diagnostics",
        "the latest attempt, even a failed one",
        key=("status",),
        kept_when_rejected=True,
        columns=(
            Column("status", "text", "The gate's verdict.", allowed=("pass", "warn", "fail")),
            Column("reason", "text", "What kept the fit from passing.", nullable=True),
            count("chains", "Chains run."),
            count("draws", "Draws kept, over all chains."),
            count("attempts", "The first run, with its extensions and retries."),
            count("divergences", "Draws that ended in a divergence."),
            count("max_treedepth", "The deepest NUTS tree; 0 if trajectories had a fixed length."),
            _diagnostic("min_ebfmi", "The lowest E-BFMI of a chain."),
            _diagnostic("max_r_hat", "The largest R-hat of a scalar or item parameter."),
            _diagnostic("min_ess_bulk", "Their least bulk effective sample size."),
            _diagnostic("min_ess_tail", "Their least tail effective sample size."),
            _diagnostic("max_person_r_hat", "The largest split R-hat of a sampled person trait."),
            Column("cpu_sec", "number", "CPU-seconds in all attempts, less compiling.", minimum=0),
        ),
    )


def persons_table(asset: str, *, timed: bool, extra: tuple[Column, ...] = ()) -> Table:
    """`timed` says that the estimates rest on response times."""
    return Table(
        f"{asset}.persons",
        "a person-administration and trait",
        key=("student_id", "term", "trait"),
        columns=(
            STUDENT_ID,
            TERM,
            Column("trait", "text", "theta (achievement), pooled (speed) or a family's speed."),
            MEAN,
            SD,
            count("n_rows", "The child's own rows behind the estimate."),
            *extra,
            FIT_STATUS,
            *([USE] if timed else []),
        ),
    )


def items_table(asset: str) -> Table:
    return Table(
        f"{asset}.items",
        "an item and parameter",
        key=("probe", "item_id", "parameter"),
        columns=(PROBE, ITEM_ID, PARAMETER, MEAN, SD),
    )


def prior_sensitivity_table(name: str) -> Table:
    """The declaration of a table of this name that `prior_sensitivity` fills."""
    return Table(
        name,
        "a scalar parameter",
        ("parameter",),
        (
            Column("parameter", "text", "The parameter's name, as in the fit."),
            Column(
                "sensitivity",
                "number",
                "How far its posterior moves as the top-level priors are power-scaled.",
                minimum=0,
            ),
            Column(
                "mean_shift",
                "number",
                "The priors' pull on its mean, in posterior SDs for each unit of power.",
            ),
            share("prior_share", "The share of its posterior precision that the priors supply."),
            Column("diagnosis", "text", "Why it is sensitive, if it is.", allowed=DIAGNOSES),
            Column("passed", "boolean", "Whether the sensitivity is within the threshold."),
        ),
    )
