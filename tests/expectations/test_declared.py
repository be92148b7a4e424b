import numpy as np
import pandas as pd
import pytest

from rt_platform.base.schema.columns import RT_SEC, SCORE, SOURCE_ROW, USE
from rt_platform.base.schema.frames import conform
from rt_platform.base.schema.table import Table
from rt_platform.expectations.declared import declaration_faults

TABLE = Table("t", "", ("source_row",), (SOURCE_ROW, SCORE, RT_SEC, USE))
GOOD = {"source_row": [1, 2], "score": [0, 1], "rt_sec": [1.5, 2], "use": USE.allowed * 2}


@pytest.mark.parametrize(
    ("change", "faults"),
    [
        ({}, []),
        ({"score": [0, 2]}, ["score goes above its range"]),
        ({"rt_sec": [np.inf, 1]}, ["rt_sec goes above its range"]),
        ({"rt_sec": [-np.inf, 1]}, ["rt_sec goes below its range"]),
        ({"rt_sec": [np.nan, np.nan]}, ["rt_sec is blank in some rows"]),
        ({"source_row": [1, None]}, ["source_row is blank in some rows"]),
        (
            {"source_row": [1, 1]},
            ["the key, which must be unique, has a value that is not allowed"],
        ),
        ({"use": ["live", USE.allowed[0]]}, ["use has a value that is not allowed"]),
    ],
)
def test_each_breach_of_a_declaration_is_named(change, faults):
    frame = conform(TABLE, pd.DataFrame(GOOD | change))

    assert declaration_faults({TABLE: frame}) == [f"t: {fault}." for fault in faults]
