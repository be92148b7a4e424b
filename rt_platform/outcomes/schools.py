"""How far schools differ in rating. Pack B assumes that a rating means the same in all of them."""

import numpy as np
import pandas as pd

UNKNOWN = (np.nan, np.nan, np.nan)


def departures(evidence: pd.DataFrame, pat: pd.DataFrame) -> pd.DataFrame:
    """Rated students, with their rating less their year level's mean, and less what PAT predicts.

    The first mixes a school's attainment with its leniency. The second is mostly leniency.
    """
    rated = evidence.dropna(subset="rating").astype({"rating": float}).set_index("student_id")
    rated["departure"] = rated["rating"] - rated.groupby("year_level")["rating"].transform("mean")
    nearest = pat.sort_values("distance_days", kind="stable").drop_duplicates("student_id")
    tested = rated.join(nearest.set_index("student_id")[["pat_type", "carried_score"]], how="inner")
    pair = ["rating", "carried_score"]
    centred = tested[pair] - tested.groupby(["year_level", "pat_type"])[pair].transform("mean")
    slope = np.linalg.lstsq(centred[["carried_score"]], centred["rating"])[0][0]
    return rated.assign(departure_given_pat=centred["rating"] - slope * centred["carried_score"])


def by_school(rated: pd.DataFrame) -> pd.DataFrame:
    from scipy import stats

    schools = rated.groupby(["school_id", "pat_backed_school"], as_index=False).agg(
        n=("departure", "size"),
        departure=("departure", "mean"),
        n_with_pat=("departure_given_pat", "count"),
        departure_given_pat=("departure_given_pat", "mean"),
    )
    # The spread within schools is pooled: a small school's own would often be zero.
    freedom = (len(rated) - len(schools)) or np.nan
    within = np.float64(_within_school_squares(rated["departure"], rated["school_id"])) / freedom
    margin = stats.t.ppf(0.975, freedom) * np.sqrt(within / schools["n"])
    return schools.assign(lower=schools["departure"] - margin, upper=schools["departure"] + margin)


def school_spread(rated: pd.DataFrame) -> pd.DataFrame:
    tested = rated.dropna(subset="departure_given_pat")
    measures = {
        "school_share": (rated, _intraclass(rated["departure"], rated["school_id"])),
        "school_share_given_pat": (
            tested,
            _intraclass(tested["departure_given_pat"], tested["school_id"]),
        ),
        "pat_backed_minus_other": (rated, _backed_minus_other(rated)),
    }
    return pd.DataFrame(
        [
            (measure, rows["school_id"].nunique(), len(rows), *estimate)
            for measure, (rows, estimate) in measures.items()
        ],
        columns=["measure", "n_schools", "n", "estimate", "lower", "upper"],
    )


def _within_school_squares(values: pd.Series, school: pd.Series) -> float:
    return float(((values - values.groupby(school).transform("mean")) ** 2).sum())


def _intraclass(values: pd.Series, school: pd.Series) -> tuple[float, ...]:
    """The one-way ANOVA intraclass correlation, with the 95% interval from its F ratio."""
    from scipy import stats

    sizes = school.value_counts()
    df_between, df_within = len(sizes) - 1, len(values) - len(sizes)
    within = _within_school_squares(values, school)
    if df_between < 1 or np.isclose(within, 0):
        return UNKNOWN
    between = ((values - values.mean()) ** 2).sum() - within
    f_ratio = (between / df_between) / (within / df_within)
    typical_size = (len(values) - (sizes**2).sum() / len(values)) / df_between
    ratios = f_ratio / np.array([1, *stats.f.ppf([0.975, 0.025], df_between, df_within)])
    return tuple(((ratios - 1) / (ratios - 1 + typical_size)).clip(0, 1))


def _backed_minus_other(rated: pd.DataFrame) -> tuple[float, ...]:
    """Welch's interval on school means: schools, not children, chose whether to sit PAT."""
    from scipy import stats

    schools = rated.groupby(["pat_backed_school", "school_id"], as_index=False)["departure"].mean()
    backed = schools.loc[schools["pat_backed_school"], "departure"]
    other = schools.loc[~schools["pat_backed_school"], "departure"]
    difference = backed.mean() - other.mean()
    if min(backed.nunique(), other.nunique()) < 2:
        return (difference, np.nan, np.nan)
    return (difference, *stats.ttest_ind(backed, other, equal_var=False).confidence_interval())
