"""Whether each fit's sampler converged."""

from rt_platform.models import MODELS
from rt_platform.reports import fits
from rt_platform.reports.blocks import Blocks
from rt_platform.reports.section import Results, Section, for_each

FITTED = (*MODELS, "a2")


def _compose(results: Results) -> Blocks:
    yield (
        "A Bayesian fit is only as good as its sampling. One that fails the gate is not "
        "published, and nothing is computed from it. One with a warning may be studied, and "
        "cannot meet its evidence gate."
    )
    attempts = results.stacked("fit_{}.diagnostics", "model", FITTED)
    yield fits.diagnostics_table(attempts, "Year level", results.policy.diagnostics)
    yield from fits.convergence(attempts)


SECTION = Section(
    "Sampler diagnostics",
    _compose,
    for_each("fit_{}.diagnostics", FITTED, *fits.DIAGNOSTIC_COLUMNS),
)
