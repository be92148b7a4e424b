"""Line up each issued band with what else is known of the child."""

import pandas as pd

from rt_platform.base.schema.columns import PERSON
from rt_platform.outcomes.tables.columns import RATING_ONLY


def issued_bands(live: pd.DataFrame, late: pd.DataFrame) -> pd.DataFrame:
    """The banded person-administrations, late children among them.

    A band that was stored with no percentile was cut within its form, so it is ranked there.
    """
    bands = pd.concat([live, late]).dropna(subset="band").sort_values(PERSON, ignore_index=True)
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
        has_pat=pack["source"] != RATING_ONLY,
        p_pack_b=pack["p_below_p25"],
        attainment=(pack["eta_hat"] - prior_mean) / prior_sd,
        attainment_sd=pack["eta_se"] / prior_sd,
    )
    return children.merge(known, how="left", on="student_id")
