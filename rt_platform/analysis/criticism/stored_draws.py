"""A stored fit's draws, by the names in its table."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from rt_platform.sampling.problem import LOG_PRIOR


def scalar_draws(path: Path, parameters: Iterable[str]) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each parameter's draws from a draws.nc, and the log prior of each draw."""
    import xarray as xr

    with xr.open_datatree(path, engine="h5netcdf") as stored:
        draws = {}
        for parameter in parameters:
            name, _, element = parameter.partition("[")
            where = {f"{name}_dim": element.removesuffix("]")} if element else {}
            draws[parameter] = stored["posterior"][name].sel(where).to_numpy()
        return draws, stored["log_prior"][LOG_PRIOR].to_numpy()
