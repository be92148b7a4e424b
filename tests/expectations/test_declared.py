import numpy as np
import pandas as pd
import pytest

from rt_platform.expectations.declared import declaration_faults
from rt_platform.schema.columns import RT_SEC, SCORE, SOURCE_ROW, USE
from rt_platform.schema.frames import conform
from rt_platform.schema.table import Table

TABLE = Table("t", "", ("source_row",), (SOURCE_ROW, SCORE, RT_SEC, USE))
GOOD = {"source_row": [1, 2], "score": [0, 1], "rt_sec": [1.5, 2], "use": USE.allowed * 2}


@pytest.mark.parametrize(
    ("change", "faults"),
    [
        ({}, {}),
        ({"score": [0, 2]}, {"score is infinite or outside its range": 1}),
        ({"rt_sec": [np.inf, -np.inf]}, {"rt_sec is infinite or outside its range": 2}),
        ({"rt_sec": [np.nan, np.nan]}, {"rt_sec is blank": 2}),
        ({"source_row": [1, None]}, {"source_row is blank": 1}),
        ({"source_row": [1, 1]}, {"the key (source_row) repeats": 1}),
        ({"use": ["live", USE.allowed[0]]}, {f"use is not one of {USE.allowed[0]}": 1}),
    ],
)
def test_each_breach_of_a_declaration_is_counted(change, faults):
    assert declaration_faults(TABLE, conform(TABLE, pd.DataFrame(GOOD | change))) == faults
