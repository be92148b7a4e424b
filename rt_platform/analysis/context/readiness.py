"""Whether a deferred probe's times could join the speed models, and what the anchors show."""

import numpy as np
import pandas as pd

from rt_platform.analysis.context.tables import READINESS, RELATIONS
from rt_platform.analysis.criticism.fixed_effects import fit_fixed_effects
from rt_platform.analysis.evidence.verdict import GateVerdict, met_if, no_evidence
from rt_platform.base.intervals import fisher
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import PERSON

FASTEST = 0.05


def timing_readiness(
    rows: pd.DataFrame, speeds: pd.DataFrame, policy: Policy
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each probe of these scorable rows, and one for each probe and timed family.

    `speeds` are T1c's persons, and may be empty.
    """
    informed = speeds[speeds["n_rows"] > 0].astype(dict.fromkeys([*PERSON, "trait"], str))
    probes, relations = [], []
    for probe, own in rows.groupby("probe", observed=True):
        timed = own[own["rt_sec"] > 0]
        related = _relations(timed, informed, policy.evidence.min_students)
        found = {"probe": probe, "timing": policy.probes[probe].timing, **_times(own, timed)}
        if found["timing"] == "deferred":
            found |= _verdict(found, [row["correlation"] for row in related], policy)._asdict()
        probes.append(found)
        relations += [{"probe": probe, "timing": found["timing"], **row} for row in related]
    return (
        pd.DataFrame(probes, columns=list(READINESS.column_names)),
        pd.DataFrame(relations, columns=list(RELATIONS.column_names)),
    )


def _times(scorable: pd.DataFrame, timed: pd.DataFrame) -> dict[str, float]:
    seconds = timed["rt_sec"]
    fastest = seconds <= seconds.quantile(FASTEST)
    return {
        "n_rows": len(scorable),
        "lost_share": 1 - len(timed) / len(scorable),
        "median_sec": seconds.median(),
        "tied_share": seconds.value_counts(normalize=True).max(),
        "n_fastest": fastest.sum(),
        "fastest_accuracy": timed.loc[fastest, "score"].mean(),
        "other_accuracy": timed.loc[~fastest, "score"].mean(),
    }


def _relations(timed: pd.DataFrame, speeds: pd.DataFrame, least: int) -> list[dict[str, float]]:
    """The probe's fixed-effects speed against each family's, within term."""
    if timed.empty:
        return []
    own = fit_fixed_effects(timed).persons.astype(dict.fromkeys(PERSON, str))
    pairs = own[[*PERSON, "mean", "sd"]].merge(speeds, on=PERSON, suffixes=("_probe", ""))
    found = []
    for family, both in pairs.groupby("trait"):
        means = both[["mean_probe", "mean"]]
        means = means - means.groupby(both["term"]).transform("mean")
        spread, noise = means.var(), (both[["sd_probe", "sd"]] ** 2).mean()
        if both["student_id"].nunique() < least or np.isclose(spread, 0).any():
            continue
        r = means["mean_probe"].corr(means["mean"])
        # Least squares adds its noise to the true spread; a posterior mean leaves its own out.
        reliability = (1 - noise["sd_probe"] / spread["mean_probe"]) * (
            spread["mean"] / (spread["mean"] + noise["sd"])
        )
        lower, upper = fisher(r, both["student_id"].nunique())
        found.append(
            {
                "family": family,
                "n": len(both),
                "correlation": r,
                "lower": lower,
                "upper": upper,
                "shared_variance": min(r**2 / reliability, 1) if reliability > 0 else np.nan,
            }
        )
    return found


def _verdict(times: dict[str, float], correlations: list[float], policy: Policy) -> GateVerdict:
    rules = policy.context
    faults = {
        "Too many of its times are zero or missing.": (
            times["lost_share"] > policy.responses.max_lost_rt_share
        ),
        "Its times are too coarse: too many rows share one.": (
            times["tied_share"] > rules.max_tied_share
        ),
        "Its speed is little related to any timed family's.": (
            max(correlations, default=1) < rules.min_correlation
        ),
    }
    if found := [fault for fault, applies in faults.items() if applies]:
        return met_if(False, " ".join(found))
    if not correlations:
        return no_evidence(
            f"Needs {policy.evidence.min_students} children who also have a T1c speed."
        )
    return met_if(True, "Its times are recorded, varied and related to a timed family's.")
