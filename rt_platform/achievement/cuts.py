"""Each form's percentiles in the whole year level, and the raw scores at which its bands end."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from rt_platform.achievement.distinct import distinct_rows
from rt_platform.achievement.equating import SCORE_STEP, Population, linked_groups
from rt_platform.achievement.fixed_cuts import Form
from rt_platform.achievement.m0 import form_name
from rt_platform.achievement.tables import LIVE_BAND_CUTS, LIVE_BAND_SCALE, PART_FORM, RANKED_APART
from rt_platform.achievement.year_levels import YearLevels
from rt_platform.base.policy.achievement import Bands, FixedCuts
from rt_platform.base.schema.frames import conform_all


class Cuts(NamedTuple):
    """The tables live_bands.cuts and live_bands.scale."""

    limits: pd.DataFrame
    scale: pd.DataFrame


class _Ranking(NamedTuple):
    """One form among the children whom it can be compared with."""

    group: int
    percentiles: np.ndarray | None  # of 0, 0.5, 1 and so on; None if the children are too few
    caution: str | None


def set_cuts(
    reference: pd.DataFrame,
    late: pd.DataFrame,
    fixed: Mapping[tuple[str, Form], FixedCuts],
    bands: Bands,
    year: YearLevels,
) -> Cuts:
    """Cuts among the reference children for their forms, the late children's and the policy's.

    Both frames are as score_m0.probes, with only the probes that count.
    """
    limits, scales = [], []
    levels = {*pd.concat([reference, late])["year_level"].unique(), *(level for level, _ in fixed)}
    for level in sorted(levels):
        own = reference[reference["year_level"] == level]
        given = {form: cuts for (of, form), cuts in fixed.items() if of == level}
        unsat = [*_form_sizes(late[late["year_level"] == level]), *given]
        sizes = dict.fromkeys(unsat, 0) | _form_sizes(own)
        # A group's first form sets the standard for its others: its fullest with fixed cuts.
        forms = sorted(sizes, key=lambda form: (form not in given, -len(form), form))
        rankings, standards = dict(_rank(own, forms, bands, year.earlier_scores(level))), {}
        for form in forms:
            group, percentiles, caution = rankings.get(form, _Ranking(-1, None, None))
            named = {"year_level": level, "form": form_name(form)}
            if percentiles is None:
                cuts = (
                    "too_few_children" if form in rankings else "form_without_cuts",
                    np.nan,
                    np.nan,
                )
            else:
                if group not in standards:
                    standards[group] = _standard(given.get(form), percentiles, bands)
                reason, high, moderate = standards[group]
                cuts = (reason, *cut_scores(percentiles, high, moderate))
                scale = {"raw_score": SCORE_STEP * np.arange(len(percentiles))}
                scales.append(pd.DataFrame(named | scale | {"percentile": percentiles}))
            if form in given:
                cuts = ("fixed_cuts", given[form].high_risk_max, given[form].moderate_risk_max)
            is_provisional = level in year.incomplete and form not in given
            limits.append((*named.values(), sizes[form], *cuts, caution, is_provisional))
    table = pd.DataFrame(limits, columns=LIVE_BAND_CUTS.column_names)
    return Cuts(conform_all(LIVE_BAND_CUTS, [table]), conform_all(LIVE_BAND_SCALE, scales))


def cut_scores(percentiles: np.ndarray, high: float, moderate: float) -> tuple[float, float]:
    """The highest scores at or under two percentiles. A score of 0 is always at risk."""
    high_max, moderate_max = (np.searchsorted(percentiles, [high, moderate], "right") - 1).tolist()
    return SCORE_STEP * high_max, SCORE_STEP * max(moderate_max, 0)


def _form_sizes(probes: pd.DataFrame) -> dict[Form, int]:
    if probes.empty:
        return {}
    sat = _by_child(probes).notna()
    first, form = distinct_rows(sat.to_numpy())
    forms = [tuple(sorted(sat.columns[row])) for row in sat.to_numpy()[first]]
    return dict(zip(forms, np.bincount(form).tolist(), strict=True))


def _by_child(probes: pd.DataFrame) -> pd.DataFrame:
    return probes.pivot(index="student_id", columns="version", values="raw_score")


def _rank(
    probes: pd.DataFrame, forms: list[Form], bands: Bands, earlier: pd.Series
) -> Iterator[tuple[Form, _Ranking]]:
    """Rank each form within the group of linked probes that holds all of it, if one does.

    A group that is too little of its year level is ranked among all of it, by their `earlier`
    normal scores.
    """
    scores = _by_child(probes)
    probe_of = dict(probes[["version", "probe"]].drop_duplicates().to_numpy())
    for group, linked in enumerate(linked_groups(scores.notna().to_numpy())):
        own = scores.loc[:, linked].dropna(how="all")
        known, unsat = earlier.reindex(own.index), earlier.drop(own.index, errors="ignore")
        is_among_all = (
            len(own) < bands.final_share * len(earlier)
            and known.count() >= bands.min_students_with_earlier
            and len(own) + unsat.count() >= bands.min_students
        )
        share_sat = own.notna().mean().groupby(probe_of).sum()
        usual = set(share_sat.index[share_sat > 0.5])
        population = None
        if is_among_all:
            own = pd.concat([own, known.rename(None)], axis="columns")  # in no form
            population = Population(own.to_numpy(), unsat.dropna().to_numpy())
        elif len(own) >= bands.min_students:
            population = Population(own.to_numpy())
        for form in (form for form in forms if set(form) <= set(own.columns)):
            is_part = not usual <= {probe_of[version] for version in form}
            is_apart = group > 0 and not is_among_all
            caution = RANKED_APART if is_apart else PART_FORM if is_part else None
            counted = own.columns.isin(form)
            percentiles = population.percentiles(counted) if population else None
            yield form, _Ranking(group, percentiles, caution)


def _standard(
    fixed: FixedCuts | None, percentiles: np.ndarray, bands: Bands
) -> tuple[str, float, float]:
    """The percentiles at which a group's bands end: the policy's, or those of its fixed cuts."""
    if fixed is None:
        return "percentile", bands.high_risk_percentile, bands.moderate_risk_percentile
    steps = np.array([fixed.high_risk_max, fixed.moderate_risk_max]) // SCORE_STEP
    # A band ends midway between its highest score and the next.
    high, moderate = np.interp(steps + 0.5, np.arange(len(percentiles)), percentiles)
    return "equated_to_fixed_cuts", high, moderate
