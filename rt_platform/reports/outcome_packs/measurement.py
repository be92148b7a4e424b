"""The measurement model: its estimates, its diagnostics and its reliance on priors."""

import pandas as pd

from rt_platform.reports import cells, fits, names
from rt_platform.reports.blocks import Blocks, open_question
from rt_platform.reports.section import Results, Section, for_each

MODELS = ("pack_a", "pack_b")


def _compose(results: Results) -> Blocks:
    yield (
        "Each child has one attainment, on the PAT scale. A PAT score measures it with an offset "
        "for the test's type, and with noise that grows the further the sitting is from the end "
        "of the year. Each score is first carried to that date, by the growth listed among the "
        "assumptions. A teacher's rating is an ordered reading of the same attainment."
    )

    def of_both(part: str) -> pd.DataFrame:
        stack = results.stacked("fit_{}" + part, "model", MODELS)
        return stack.assign(group=results.inputs.partition.year)

    yield from fits.parameter_tables(of_both(""))
    attempts = of_both(".diagnostics")
    yield fits.diagnostics_table(attempts, "Year", results.policy.diagnostics)
    yield from fits.convergence(attempts)
    sensitivity = of_both(".prior_sensitivity")
    threshold = results.policy.model_checks.prior_sensitivity_threshold
    yield fits.sensitivity_table(sensitivity, "Year", threshold)
    if len(leaning := sensitivity.loc[~sensitivity["passed"], "parameter"]):
        kinds = (names.inline(names.parameter(code.partition("[")[0])) for code in leaning)
        yield open_question(
            "That the data alone settle the model.",
            f"These estimates lean on assumed priors: {cells.listed(kinds)}.",
        )


SECTION = Section(
    "The measurement model",
    _compose,
    (
        *for_each("fit_{}", MODELS, *fits.ESTIMATE_COLUMNS),
        *for_each("fit_{}.diagnostics", MODELS, *fits.DIAGNOSTIC_COLUMNS),
        *for_each("fit_{}.prior_sensitivity", MODELS, "parameter", "sensitivity", "passed"),
    ),
)
