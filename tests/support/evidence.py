"""A cohort's results, drawn directly, in which it is known what predicts the outcome."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

TERMS = ("2025-T1", "2025-T3")


def results(students=800, seed=1, *, speed_effect=0.0, retest=0.7, bias=1.0, terms=TERMS):
    """The inputs of `evidence_gates` for T1c and A2, by table name.

    Speed is independent of ability, so it tells of the outcome through `speed_effect` alone.
    `retest` is its correlation between terms. Adverse labels are `bias` times as likely for
    children whose language is "other" as for their equals.
    """
    rng = np.random.default_rng(seed)
    theta, pace, luck = rng.standard_normal((3, students))
    children = pd.DataFrame(
        {
            "student_id": [f"KID{n}X" for n in range(students)],
            "school_id": [f"school{n // 25}" for n in range(students)],
            "language": rng.choice(["english", "other"], students, p=[0.7, 0.3]),
            "theta": theta,
            "pace": pace,
        }
    )
    sat = children.merge(pd.DataFrame({"term": terms}), how="cross").assign(fit_status="pass")
    noise = rng.standard_normal((3, len(sat)))
    a2 = sat["theta"] + 0.5 * noise[0]
    speed = np.sqrt(retest) * sat["pace"] + np.sqrt(1 - retest) * noise[1]
    chance = 0.4 * ndtr(-a2) * np.where(sat["language"] == "other", bias, 1)
    adverse = rng.random(len(sat)) < chance
    p_below_p25 = ndtr(-0.8 - theta - speed_effect * pace + 0.5 * luck)
    inconclusive = rng.random(students) < 0.05
    raw_score = (20 + 3 * (a2 + noise[2])).round()
    at_risk = raw_score <= raw_score.quantile(0.25)
    return {
        "responses.students": sat[["student_id", "term", "school_id", "language"]],
        "live_bands": sat.assign(
            band=np.where(at_risk, "high_risk", "low_risk"),
            raw_score=raw_score,
            form="all",
            percentile=np.nan,
        ),
        "fit_a2.persons": sat.assign(trait="theta", mean=a2, n_rows=20),
        "fit_t1c.persons": sat.assign(trait="arithmetic", mean=speed, n_rows=9),
        "fit_t1c.diagnostics": diagnostics("pass"),
        "profiles": sat.assign(
            family="arithmetic",
            profile=np.where(adverse, "rapid_risk", "efficient_accurate"),
            n_rows=9,
            n_rapid=3 * adverse,
        ),
        "outcome_pack_b": children.assign(
            p_below_p25=p_below_p25,
            inconclusive=inconclusive,
            follow_up=inconclusive & (p_below_p25 >= 0.5),
        ),
    }


def diagnostics(status, max_r_hat=1.0):
    return pd.DataFrame(
        [(status, 0, max_r_hat, 900.0, 0.8)],
        columns=["status", "divergences", "max_r_hat", "min_ess_bulk", "min_ebfmi"],
    )
