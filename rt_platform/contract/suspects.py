"""The evidence that rules on single rows judge."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rt_platform.contract.interpretation import Faults

PLACE = ["source_file", "source_row"]


def suspects(
    rows: pd.DataFrame, faults: Faults, others: Mapping[str, np.ndarray] | None = None
) -> pd.DataFrame:
    """The file and row of each row at fault, and for each rule whether the row keeps it.

    `others` gives, by a name, the place of a row to compare each with; its file and row are added.
    """
    broken = {rule: np.asarray(mask, dtype=bool) for rule, mask in faults.items()}
    places = np.flatnonzero(np.logical_or.reduce(list(broken.values())))
    found = rows[PLACE].iloc[places]
    for name, other in (others or {}).items():
        found = found.assign(
            **{
                f"{name}_file": rows["source_file"].array[other[places]],
                f"{name}_row": rows["source_row"].array[other[places]],
            }
        )
    return found.assign(**{rule: ~mask[places] for rule, mask in broken.items()})
