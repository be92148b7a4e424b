"""The interval that a recorded time stands for."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rt_platform.base.inputs.coded import distinct, spread
from rt_platform.base.policy.deliveries import Rounding

# From a recorded t, the true time lies in (t + below, t + above].
OFFSETS: dict[Rounding, tuple[float, float]] = {
    "nearest": (-0.5, 0.5),
    "floor": (0, 1),
    "ceiling": (-1, 0),
    "exact": (0, 0),
}


def with_bounds(
    rows: pd.DataFrame, rounding: Rounding, caps: Mapping[str, float | None]
) -> pd.DataFrame:
    """Add `rt_lower` and `rt_upper`. At or above its probe's cap, a time is right-censored."""
    below, above = OFFSETS[rounding]
    probe_caps = [caps.get(probe) or np.inf for probe in distinct(rows["probe"])]
    cap = spread(probe_caps, rows["probe"], np.inf)
    recorded = rows["rt_sec"].to_numpy(dtype=float)
    return rows.assign(
        rt_lower=np.maximum(np.minimum(recorded, cap) + below, 0),
        rt_upper=np.where(recorded >= cap, np.inf, recorded + above),
    )
