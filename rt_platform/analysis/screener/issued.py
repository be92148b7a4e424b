"""Line up each issued band with what else is known of the child."""

import pandas as pd

from rt_platform.achievement.reissue import with_late
from rt_platform.base.schema.columns import PERSON
from rt_platform.outcomes.design import DAYS_PER_UNIT


def issued_bands(live: pd.DataFrame, late: pd.DataFrame) -> pd.DataFrame:
    """The banded person-administrations, late children among them.

    A band that was stored with no percentile was cut within its form, so it is ranked there.
    """
    bands = with_late(live, late).dropna(subset="band").sort_values(PERSON, ignore_index=True)
    form = bands.groupby(["term", "form"])["raw_score"]
    within_form = 100 * (form.rank() - 0.5) / form.transform("size")
    return bands.assign(percentile=bands["percentile"].fillna(within_form))


def with_a2(children: pd.DataFrame, a2: pd.DataFrame) -> pd.DataFrame:
    measured = a2.loc[a2["n_rows"] > 0, [*PERSON, "mean", "sd"]]
    return children.merge(measured.rename(columns={"mean": "theta", "sd": "theta_sd"}), how="left")


def with_pack_b(children: pd.DataFrame, pack: pd.DataFrame, fit: pd.DataFrame) -> pd.DataFrame:
    """Add Pack B's probability, and its posterior in the units of the prior that it came from."""
    means = fit.set_index("parameter")["mean"]
    prior_mean = ("mu[" + pack["year_level"] + "]").map(means).astype(float)
    prior_sd = means.get("sigma_eta", float("nan"))
    known = pack[["student_id"]].assign(
        p_pack_b=pack["p_below_p25"],
        attainment=(pack["eta_hat"] - prior_mean) / prior_sd,
        attainment_sd=pack["eta_se"] / prior_sd,
    )
    return children.merge(known, how="left", on="student_id")


def with_pat(
    children: pd.DataFrame, records: pd.DataFrame, fit: pd.DataFrame, norms: pd.DataFrame
) -> pd.DataFrame:
    """Add what PAT alone says of each child, and its standard error, in SDs from the norm.

    The pack's fit gives each type's offset and the test's noise, and no child's rating enters.
    """
    means = fit.set_index("parameter")["mean"]
    offset = ("delta[" + records["pat_type"].astype("str") + "]").map(means).astype(float).fillna(0)
    sigma_pat, sigma_time = means.reindex(["sigma_pat", "sigma_time"]).astype(float)
    drift = sigma_time * records["distance_days"] / DAYS_PER_UNIT
    precision = (1 / (sigma_pat**2 + drift**2 + records["se"] ** 2)).astype(float)
    both = {"weighted": precision * (records["carried_score"] - offset), "precision": precision}
    sums = pd.DataFrame(both).groupby(records["student_id"]).sum(min_count=1).astype(float)
    own = sums.reindex(children["student_id"]).set_axis(children.index)
    norm = norms.set_index("year_level")[["norm_mean", "norm_sd"]].astype(float)
    mean, sd = norm.reindex(children["year_level"]).to_numpy().T
    return children.assign(
        pat=(own["weighted"] / own["precision"] - mean) / sd,
        pat_se=own["precision"] ** -0.5 / sd,
        norm_sd=sd,
    )
