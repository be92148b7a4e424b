"""A fitted model with persons and items, and what its asset stores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from rt_platform.base.schema.result import Result, Stored
from rt_platform.sampling.posterior import Fit, as_netcdf, read_netcdf
from rt_platform.sampling.tables import DRAWS_FILE

if TYPE_CHECKING:
    import xarray as xr

Notes = dict[str, str | int | float]
# From a calibration's draws and the persons that it scored, to today's persons and remarks.
Rescore = Callable[["xr.DataTree", pd.DataFrame], tuple[pd.DataFrame, Notes]]


@dataclass(frozen=True)
class Fitted:
    """A model's tables and draws. A fit whose status is `fail` gives no person estimates."""

    fit: Fit
    summary: pd.DataFrame
    persons: pd.DataFrame
    items: pd.DataFrame
    draws: "xr.DataTree"
    notes: Notes

    def result(self, asset: str) -> Result:
        tables = {
            asset: self.summary,
            f"{asset}.persons": self.persons,
            f"{asset}.items": self.items,
            f"{asset}.diagnostics": self.fit.diagnostics,
        }
        return Result(tables, files={DRAWS_FILE: as_netcdf(self.draws)}, notes=self.notes)


def frozen_result(asset: str, frozen: Stored, rescore: Rescore) -> Result:
    """The frozen fit's tables and draws, with its persons brought up to date."""
    names = [asset, *(f"{asset}.{part}" for part in ("persons", "items", "diagnostics"))]
    tables, path = {name: frozen.table(name) for name in names}, frozen.file(DRAWS_FILE)
    status = tables[f"{asset}.diagnostics"]["status"].item()
    persons, notes = rescore(read_netcdf(path), tables[f"{asset}.persons"])
    tables[f"{asset}.persons"] = persons.assign(fit_status=status)
    how = "Scored from a frozen calibration; nothing was sampled."
    return Result(
        tables,
        files={DRAWS_FILE: path.read_bytes()},
        notes={"status": status, "calibration": how, **notes},
    )
