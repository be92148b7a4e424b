"""The simulated screener: who sits which probe when, and each probe's items."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rt_platform.base.policy.screener import DEFAULT_PROBES


@dataclass(frozen=True)
class Task:
    """How a family's probes behave for an average child at the end of the year."""

    median_sec: float
    sigma_rt: float
    easiness: float  # log odds of a right answer to an average early item
    limit_sec: float = np.inf  # no item is begun after this
    items: int = 0  # for probes whose length the default policy leaves open


TASKS = {
    "match_quantity": Task(4.8, 0.40, 2.8, limit_sec=45),
    "missing_number": Task(5.0, 0.45, 2.7, limit_sec=47),
    "arithmetic": Task(5.3, 0.50, 2.6, limit_sec=50),
    "magnitude_comparison": Task(2.2, 0.35, 2.6, limit_sec=25),
    "decomposition": Task(9.0, 0.50, 1.0, items=6),
    "number_line": Task(7.0, 0.55, 0.0, items=5),
    "speed_anchor": Task(2.0, 0.30, 3.5, items=4),
}

# By year level and term number. Consecutive terms share a timed probe, which links their scales.
FORMS: dict[str, dict[int, tuple[str, ...]]] = {
    "foundation": {
        1: ("MQ1-10", "MNA0-20", "MC0-20", "BNL0-20"),
        3: ("MQ1-20", "MNA0-20", "DMT10", "BNL0-20"),
        4: ("MQ1-20", "MNC0-20", "UNL0-20", "STPM"),
    },
    "year1": {
        1: ("MNA0-100", "AADD", "ASDD", "MC0-100", "BNL0-100"),
        3: ("MNC0-100", "AADD", "ASDD", "DMT10", "BNL0-100"),
        4: ("MNC0-100", "AADD", "ASDD", "BNL0-100", "STDD"),
    },
}

# The older form of a probe has other items, which are fewer, harder and slower.
OLDER_FORM_TERM, OLDER_FORM_ITEMS, OLDER_FORM_HARDER, OLDER_FORM_SLOWING = 1, 12, 0.5, 1.4


def term_number(term: str) -> int:
    return int(term[-1])


def draw_items(year_level: str, rng: np.random.Generator) -> pd.DataFrame:
    """Every item of a year level: logit P(right) = θ − b, and mean log time = beta − speed."""
    probes = sorted({probe for form in FORMS[year_level].values() for probe in form})
    current = [_probe_items(probe, rng).assign(older_form=False) for probe in probes]
    older = _older_items(FORMS[year_level][OLDER_FORM_TERM][0], rng)
    return pd.concat([*current, older], ignore_index=True).assign(year_level=year_level)


def _older_items(probe: str, rng: np.random.Generator) -> pd.DataFrame:
    items = _probe_items(probe, rng).head(OLDER_FORM_ITEMS)
    return items.assign(
        item_id=items["item_id"] + "_old",
        b=items["b"] + OLDER_FORM_HARDER,
        beta=items["beta"] + np.log(OLDER_FORM_SLOWING),
        older_form=True,
    )


def _probe_items(probe: str, rng: np.random.Generator) -> pd.DataFrame:
    family = DEFAULT_PROBES[probe].family
    task = TASKS[family]
    position = np.arange(1, (DEFAULT_PROBES[probe].items or task.items) + 1)
    lateness = (position - 5) / 30  # later items are harder and take longer
    return pd.DataFrame(
        {
            "probe": probe,
            "item_id": [f"{probe}_{number:03d}" for number in position],
            "position": position,
            "family": family,
            "b": lateness - task.easiness + rng.normal(0, 0.5, len(position)),
            "beta": np.log(task.median_sec) + 0.2 * lateness + rng.normal(0, 0.18, len(position)),
            "sigma_rt": task.sigma_rt,
        }
    )
