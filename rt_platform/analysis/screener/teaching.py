"""Did being flagged help? The jump in PAT at the at-risk cut, and PAT with that jump taken out.

Children just either side of the cut are alike, but for the flag and the teaching that follows it.
Here `pat` and every jump are in SDs of the PAT norm.
"""

from typing import Any

import numpy as np
import pandas as pd

from rt_platform.achievement.tables import AT_RISK
from rt_platform.analysis.screener import jackknife
from rt_platform.analysis.screener.criteria import as_sent, normal_score

JUMP = ["jump", "jump_lower", "jump_upper"]
LEAST_EACH_SIDE = 10  # children
# The window, in normal scores either side of the cut, for this many children with PAT. It narrows
# faster than would be best for the estimate, so that a bend in the trend cannot bias the interval.
WINDOW, WINDOW_FOR, NARROWING = 2.5, 250, 1 / 3


def jumps(children: pd.DataFrame) -> pd.DataFrame:
    """A row for each term in which a child has PAT. The jump is blank if too few are near."""
    tested = as_sent(children).dropna(subset="pat")
    found = [{"term": term, **_jump(rows)} for term, rows in tested.groupby("term")]
    table = pd.DataFrame(found, columns=["term", "n", "resampled", *JUMP])
    return table.astype(dict.fromkeys(JUMP, float))


def in_pat_points(children: pd.DataFrame) -> pd.DataFrame:
    found, norm_sd = jumps(children), children["norm_sd"].max()
    return found.assign(**found[JUMP] * norm_sd, norm_sd=norm_sd)


def _jump(children: pd.DataFrame) -> dict[str, Any]:
    """A local linear regression within schools, with triangular weights and A2 as a covariate.

    Where a few bands go against the percentile, the jump in PAT is divided by that in the flag.
    """
    flagged = children["band"].isin(AT_RISK)
    score = normal_score(children["percentile"])
    distance = score - _cut(score, flagged)
    weight = 1 - distance.abs() / (WINDOW * (WINDOW_FOR / len(children)) ** NARROWING)
    near, under = weight > 0, distance < 0
    if min((near & under).sum(), (near & ~under).sum()) < LEAST_EACH_SIDE:
        return {"n": near.sum()}
    theta = children["theta"].astype(float)
    columns = [under, distance, under * distance, theta.fillna(0), theta.isna()]
    values = np.column_stack([*columns, children["pat"], flagged])[near].astype(float)
    schools, weights = children["school_id"][near], weight[near].to_numpy(float)
    school = pd.factorize(schools, use_na_sentinel=False)[0]
    sums = pd.DataFrame(values * weights[:, None]).groupby(school).sum().to_numpy()
    values -= (sums / np.bincount(school, weights)[:, None])[school]

    unit = jackknife.unit_of(schools)
    samples = jackknife.samples_of(jackknife.groups_of(schools, unit))
    moments = np.tensordot(samples * weights, values[:, :, None] * values[:, None, :], axes=1)
    k = len(columns)
    in_pat, in_flag = (np.linalg.pinv(moments[:, :k, :k], 1e-10) @ moments[:, :k, k:])[:, 0].T
    if in_flag.min() < 0.5:  # the cut does not decide the flag, or no school has both sides
        return {"n": near.sum()}
    jump, margin = in_pat[0] / in_flag[0], jackknife.margin(in_pat / in_flag)
    ends = dict(zip(JUMP, (jump, jump - margin, jump + margin), strict=True))
    return {"n": near.sum(), "resampled": unit, **ends}


def _cut(score: pd.Series, flagged: pd.Series) -> float:
    """Midway between the two scores that best part the flagged from the rest."""
    lead = (2 * flagged - 1).groupby(score).sum().cumsum()
    return np.mean(lead.index.to_numpy(float)[lead.argmax() :][:2])


def untaught(children: pd.DataFrame, found: pd.DataFrame, *, in_doubt: bool = False) -> pd.Series:
    """Each child's PAT, less the jump of each term in which they were flagged.

    A pilot's jumps are mostly noise, which must not move a cut or a model. So only a jump's clear
    part goes: none until its interval is above zero, and nearly all once it is narrow (Breiman's
    garrotte). With `in_doubt`, the row's own term loses all of a positive jump, clear or not.
    """
    by_term = found.set_index("term")
    jump, margin = by_term["jump"], by_term["jump"] - by_term["jump_lower"]
    clear = (jump - margin**2 / jump).where(jump > margin, 0)
    flagged = as_sent(children)["band"].isin(AT_RISK)

    def lift(amounts: pd.Series) -> pd.Series:
        return children["term"].map(amounts).astype(float).fillna(0) * flagged

    pat = children["pat"] - lift(clear).groupby(children["student_id"]).transform("sum")
    return pat - lift(jump.clip(lower=0) - clear) if in_doubt else pat
