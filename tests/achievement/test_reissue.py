import pandas as pd
import pytest

from rt_platform.achievement.reissue import with_late

LIVE = {"resat": "high_risk", "absent": None, "stopped twice": None, "stopped later": "low_risk"}
LATE = {"resat": "low_risk", "absent": "low_risk", "stopped twice": None, "stopped later": None}


@pytest.mark.parametrize(("newest", "of_a_resit"), [(False, "live"), (True, "late")])
def test_a_band_comes_before_none_and_an_issued_band_stands(newest, of_a_resit):
    live, late = (
        pd.DataFrame({"student_id": list(bands), "band": list(bands.values()), "origin": origin})
        for origin, bands in [("live", LIVE), ("late", LATE)]
    )

    both = with_late(live, late, newest=newest)

    assert dict(zip(both["student_id"], both["origin"], strict=True)) == {
        "resat": of_a_resit,
        "absent": "late",
        "stopped twice": "late",
        "stopped later": "live",
    }
