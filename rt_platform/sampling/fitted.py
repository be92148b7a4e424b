"""A fitted model with persons and items, and what its asset stores."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from rt_platform.base.schema.result import Result, Skip, Stored
from rt_platform.sampling.posterior import Fit, as_netcdf, read_netcdf
from rt_platform.sampling.tables import DRAWS_FILE
from rt_platform.sampling.terms import TERM_MEAN, linking

if TYPE_CHECKING:
    import xarray as xr

Notes = dict[str, str | int | float]
LATER_TERM = "Not in the calibration: estimated from this term's children, with the items fixed."


def no_changes() -> pd.DataFrame:
    return pd.DataFrame({"term": [], "probe": [], "n_changed": []}).astype({"n_changed": int})


@dataclass(frozen=True)
class Fitted:
    """A model's tables and draws. A fit whose status is `fail` gives no person estimates."""

    fit: Fit
    summary: pd.DataFrame
    persons: pd.DataFrame
    items: pd.DataFrame
    draws: "xr.DataTree"
    notes: Notes
    linking: pd.DataFrame = field(default_factory=lambda: linking({}))

    def result(self, asset: str) -> Result:
        tables = {
            asset: self.summary,
            f"{asset}.persons": self.persons,
            f"{asset}.items": self.items,
            f"{asset}.diagnostics": self.fit.diagnostics,
        }
        return Result(
            tables,
            files={DRAWS_FILE: as_netcdf(self.draws)},
            evidence={"linking": self.linking, "changed_probes": no_changes()},
            notes=self.notes,
        )


@dataclass(frozen=True)
class Rescored:
    """Today's rows under a frozen calibration."""

    persons: pd.DataFrame
    notes: Notes
    # The parameter, mean and sd of each mean of a term that the calibration lacks.
    later_terms: pd.DataFrame = field(default_factory=pd.DataFrame)
    changed_probes: pd.DataFrame = field(default_factory=no_changes)


# Given a calibration's draws, the persons scored so far, and the terms that it was fitted on.
Rescore = Callable[["xr.DataTree", pd.DataFrame, list[str]], Rescored]


def fit_tables_of(asset: str, stored: Stored) -> dict[str, pd.DataFrame]:
    """A stored fit's tables, by what follows the asset in their names."""
    return {part: stored.table(asset + part) for part in ("", ".persons", ".items", ".diagnostics")}


def frozen_result(
    asset: str, frozen: Stored, rescore: Rescore, last_scored: Stored | None = None
) -> Result:
    """The frozen fit's tables and draws, with its persons brought up to date.

    A later term's mean moves as its schools come in; `last_scored` holds earlier ones still.
    """
    tables, path = fit_tables_of(asset, frozen), frozen.file(DRAWS_FILE)
    summary, persons = tables[""], tables[".persons"]
    # What was frozen may itself have been scored from a frozen calibration.
    later = summary["note"].eq(LATER_TERM).fillna(False)
    scored_terms = summary["parameter"][later].str.extract(rf"{TERM_MEAN}\[([^,]+)")[0]
    fitted_terms = sorted(set(persons["term"]) - set(scored_terms))
    if last_scored:
        both = pd.concat([persons, last_scored.table(f"{asset}.persons")])
        persons = both.drop_duplicates(["student_id", "term", "trait", "rows_digest"])
    now = rescore(read_netcdf(path), persons, fitted_terms)
    if now.persons.empty:
        raise Skip(
            "The frozen calibration has none of the probes, or too few of the items, that these "
            "children sat. Take the cohort out of calibration.frozen to fit it afresh."
        )
    status = tables[".diagnostics"]["status"].item()
    tables[".persons"] = now.persons.assign(fit_status=status)
    tables[""] = pd.concat([summary[~later], *_with_intervals(now.later_terms)], ignore_index=True)
    how = "Scored from a frozen calibration; nothing was sampled."
    return Result(
        {asset + part: table for part, table in tables.items()},
        files={DRAWS_FILE: path.read_bytes()},
        evidence={"linking": linking({}), "changed_probes": now.changed_probes},
        notes={"status": status, "calibration": how, **now.notes},
    )


def _with_intervals(means: pd.DataFrame) -> list[pd.DataFrame]:
    if means.empty:
        return []
    mean, margin = means["mean"], 1.96 * means["sd"]
    return [means.assign(q025=mean - margin, q975=mean + margin, note=LATER_TERM)]
