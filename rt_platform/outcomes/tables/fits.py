"""The tables of a pack's fit."""

from rt_platform.base.schema.columns import count
from rt_platform.base.schema.table import Column, Table
from rt_platform.outcomes.tables.columns import PACK
from rt_platform.sampling.tables import diagnostics_table, prior_sensitivity_table, summary_table


def fit_tables(pack: str) -> tuple[Table, ...]:
    """`fit_pack_a` or `fit_pack_b`, and its parts."""
    name = f"fit_pack_{pack.lower()}"
    return (
        summary_table(name),
        diagnostics_table(name),
        prior_sensitivity_table(f"{name}.prior_sensitivity"),
        Table(
            f"{name}.sample",
            "the fit",
            ("pack",),
            (
                PACK,
                count("n_students", "Students in the pack; all of them are scored."),
                count("n_fitted", "Those in the fit: fewer only past calibration.max_persons."),
                count("n_patterns", "Distinct patterns of evidence among the fitted."),
                Column("reference_type", "text", "The PAT type whose offset is zero."),
            ),
        ),
    )
