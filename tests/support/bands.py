"""Terms written by hand, and banded without a store."""

import numpy as np
import pandas as pd

from rt_platform.achievement.bands import band_term
from rt_platform.achievement.m0 import score_m0
from rt_platform.base.policy.model import Policy
from support.achievement import TERM, responses


def sat(probe, right, reached=20, first=0, items="q", **columns):
    """Children numbered from `first`, each with `right` of their `reached` items right."""
    right, reached = np.broadcast_arrays(np.array(right), reached)
    child, place = np.nonzero(np.arange(reached.max()) < reached[:, None])
    rows = {
        "student_id": [f"K{first + number:03d}" for number in child],
        "item_id": [f"{items}{number + 1:02d}" for number in place],
        "position": place + 1,
        "score": (place < right[child]).astype(float),
    }
    return pd.DataFrame(rows).assign(probe=probe, **columns)


def banding(*sittings, term=TERM, **bands):
    policy = Policy(bands=bands)
    return band_term(score_m0(responses(*sittings), policy), policy, term)


def banded(*sittings, **options):
    return banding(*sittings, **options).children.set_index("student_id")
