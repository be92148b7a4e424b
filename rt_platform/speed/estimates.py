"""A fit's draws, as the rows of its tables."""

from itertools import combinations

import pandas as pd

from rt_platform.base.intervals import FISHER_MIN_PAIRS, fisher
from rt_platform.base.schema.columns import PERSON
from rt_platform.sampling.posterior import Fit
from rt_platform.speed.design import Design


def sampled_persons(design: Design, fit: Fit) -> pd.DataFrame:
    traits = fit.persons["traits"]
    table = design.persons.merge(pd.DataFrame({"trait": design.traits}), how="cross")
    return table.assign(
        mean=traits.mean.ravel(), sd=traits.sd.ravel(), n_rows=design.n_rows.ravel()
    )


def item_estimates(design: Design, fit: Fit) -> pd.DataFrame:
    parameters = [
        design.items.assign(
            parameter=name, mean=draws.mean(axis=(0, 1)), sd=draws.std(axis=(0, 1), ddof=1)
        )
        for name, draws in fit.items.items()
    ]
    return pd.concat(parameters, ignore_index=True)


def estimate_correlations(persons: pd.DataFrame) -> list[dict[str, str | float]]:
    """Summary rows for a model of independent speeds: how its person means correlate.

    Each is within terms, over the children with rows in both families, with Fisher's interval.
    """
    means = persons[persons["n_rows"] > 0].pivot(index=PERSON, columns="trait", values="mean")
    correlations: list[dict[str, str | float]] = []
    for first, second in combinations(sorted(means.columns), 2):
        both = means[[first, second]].dropna()
        if len(both) < FISHER_MIN_PAIRS:
            continue
        both -= both.groupby("term").transform("mean")
        r, error = both[first].corr(both[second]), (len(both) - 3) ** -0.5
        lower, upper = fisher(r, len(both))
        correlations.append(
            {
                "parameter": f"cor[{first},{second}]",
                "mean": r,
                "sd": (1 - r**2) * error,
                "q025": lower,
                "q975": upper,
                "note": f"Not a parameter: the correlation of {len(both):,} pairs of person means.",
            }
        )
    return correlations
