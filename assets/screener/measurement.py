"""The assets on how well the screener measures. None needs an outcome, or reads a response time."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd

from rt_platform.achievement import m0
from rt_platform.achievement.a2.rows import a2_rows, calibration_sample, can_be_fitted
from rt_platform.achievement.credit import CREDIT_POLICY
from rt_platform.analysis.evidence.children import memberships
from rt_platform.analysis.screener import growth as growing
from rt_platform.analysis.screener import item_bias, items, reliability, same_children
from rt_platform.analysis.screener.growth import Change, Measured, TermMeans
from rt_platform.analysis.screener.issued import issued_bands
from rt_platform.analysis.screener.item_tables import (
    ITEM_ANALYSIS,
    ITEM_DIF,
    ITEM_GROUPINGS,
    NEGLIGIBLE,
    POSSIBLE_BIAS,
)
from rt_platform.analysis.screener.reliability_tables import (
    BAND_MOVES,
    BAND_RELIABILITY,
    GROWTH,
    RESIT_CHILDREN,
)
from rt_platform.assets.achievement.rows import read_responses
from rt_platform.assets.screener import issued
from rt_platform.base.schema.columns import ITEM, PERSON
from rt_platform.base.schema.frames import conform_all
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.engine.graph.recipe import Inputs, Need, Read, recipe
from rt_platform.sampling.posterior import read_netcdf
from rt_platform.sampling.tables import DRAWS_FILE

_SCORES = read_responses("school_id", "item_id")
_ROUGH_FIT_POLICY = (*CREDIT_POLICY, "a2", "priors.term_mean_sd", "calibration.max_persons")


def _why_absent(inputs: Inputs, table: str) -> list[str]:
    asset = table.partition(".")[0]
    return [f"{asset} is {absence.status}." for absence in inputs.absences(table)]


@recipe(
    Scope.COHORT,
    ITEM_ANALYSIS,
    ITEM_DIF,
    ITEM_GROUPINGS,
    reads=(
        read_responses("school_id", "item_id", "position"),
        Read("responses.students"),
        Read("roster", need=Need.TOLERANT),
    ),
    policy=(*_ROUGH_FIT_POLICY, "responses.subgroups"),
    code_version=2,
)
def item_analysis(inputs: Inputs) -> Result:
    """How each item behaves in each term, whether its key looks wrong, and whether it is harder
    for a subgroup than for schoolmates of like achievement.
    """
    policy, subgroups = inputs.policy, inputs.policy.responses.subgroups
    rows = a2_rows(inputs.table("responses"), policy)
    if not can_be_fitted(rows):
        raise Skip("it needs scorable responses from at least two children and on two items.")
    table = items.analyse_items(rows, policy)

    students, roster = inputs.table("responses.students"), inputs.table("roster")
    groups = memberships(students, [roster], subgroups)
    dif = item_bias.item_bias(rows, groups)
    biased = pd.MultiIndex.from_frame(dif.loc[dif["size"] != NEGLIGIBLE, ITEM])
    is_biased = pd.MultiIndex.from_frame(table[ITEM]).isin(biased)
    table["flag"] = table["flag"].mask(is_biased & table["flag"].isna(), POSSIBLE_BIAS)

    too_few = (
        f"No item has {item_bias.LEAST_SCORES} scores from each of two groups, in schools that "
        "have both."
    )
    unknown = " ".join(["No export or roster gives it.", *_why_absent(inputs, "roster")])
    groupings = [
        (name, n, None if n else too_few if groups[name].count() else unknown)
        for name, n in dif["grouping"].value_counts().reindex(subgroups, fill_value=0).items()
    ]
    return Result(
        {
            "item_analysis": table,
            "item_analysis.dif": dif,
            "item_analysis.groupings": pd.DataFrame(groupings, columns=ITEM_GROUPINGS.column_names),
        },
        notes={str(flag): int(n) for flag, n in table["flag"].value_counts().items()}
        | ({} if subgroups else {"item bias": "The policy names no responses.subgroups."}),
    )


@recipe(
    Scope.COHORT,
    BAND_RELIABILITY,
    RESIT_CHILDREN,
    reads=(_SCORES, Read("live_bands"), issued.read_a2(Need.TOLERANT)),
    policy=(*CREDIT_POLICY, "responses.blank_rows", "screening.item_time_cv"),
)
def band_reliability(inputs: Inputs) -> Result:
    """The reliability of A2 and M0 in each term, and how many children would keep their band on
    a resit.
    """
    policy, live, responses = inputs.policy, inputs.table("live_bands"), inputs.table("responses")
    a2, terms, children = inputs.table("fit_a2.persons"), [], []
    bands = issued_bands(live, live.iloc[:0])
    for term in sorted(set(live["term"])):
        banded, notes = bands[bands["term"] == term], _why_absent(inputs, "fit_a2.persons")
        row = {"term": term, "n": len(banded)}
        row["a2_reliability"] = reliability.marginal_reliability(a2[a2["term"] == term])
        if len(banded):
            delivered = responses[responses["term"] == term]
            counted = reliability.counted_probes(m0.score_m0(delivered, policy).probes, banded)
            of_form = reliability.form_reliabilities(
                counted, a2_rows(delivered, policy), policy.screening.item_time_cv
            )
            chances = reliability.resit_chances(banded, banded["student_id"].map(of_form)).dropna()
            children.append(chances)
            row |= reliability.summary(chances)
            notes += ["M0's reliability needs two or more answers in a probe."] * chances.empty
        else:
            notes.append("No child has a band.")
        terms.append(row | {"note": " ".join(notes) or None})
    return Result(
        {
            "band_reliability": pd.DataFrame(terms, columns=BAND_RELIABILITY.column_names),
            "band_reliability.children": conform_all(RESIT_CHILDREN, children),
        }
    )


_MEASURED = (
    Read("item_analysis", ("term", "probe", "item_id", "difficulty", "difficulty_se")),
    Read("fit_a2", ("parameter", "mean", "sd", "note"), Need.TOLERANT, files=(DRAWS_FILE,)),
    Read("fit_a2.items", need=Need.TOLERANT),
    issued.read_a2(Need.TOLERANT),
)
_BANDED = ("student_id", "school_id", "year_level", "band")


@recipe(
    Scope.COHORT,
    GROWTH,
    BAND_MOVES,
    reads=(
        _SCORES,
        *_MEASURED,
        *issued.BANDS,
        *(replace(read, need=Need.TOLERANT, files=(), earlier=True) for read in _MEASURED),
        Read("live_bands", _BANDED, Need.TOLERANT, earlier=True),
    ),
    policy=_ROUGH_FIT_POLICY,
    code_version=3,
)
def growth(inputs: Inputs) -> Result:
    """Each term's mean achievement on one scale, the same children's growth since the term before
    or the year level before, and how they moved between bands.
    """
    rows, policy = a2_rows(inputs.table("responses"), inputs.policy), inputs.policy
    measured = Measured(*(inputs.table(read.table) for read in _MEASURED))
    bands = issued_bands(inputs.table("live_bands"), inputs.table("late_bands"))
    sat = rows.drop_duplicates(PERSON)[[*PERSON, "school_id"]].astype("str")
    sat = sat.merge(bands[[*PERSON, "band"]], how="left")
    sizes = sat["term"].value_counts().sort_index()
    sat_before, level_before = _level_before(inputs, sat[sat["term"] == sizes.index[0]])
    blocked = _blocked_end_of_last_year(inputs, sizes.index[0])
    sittings = sat if blocked else pd.concat([sat_before, sat], ignore_index=True)
    steps = [step for step in same_children.steps(sittings) if step.term in sizes]

    def approximate_change(step: same_children.Step) -> Change:
        own = calibration_sample(rows[rows["student_id"].isin(step.children)], policy)
        return TermMeans.approximate(own, policy).change(step.term, step.previous)

    means = None
    if len(measured.parameters):
        means = TermMeans.of_a2(measured.parameters, read_netcdf(inputs.file("fit_a2", DRAWS_FILE)))
    if means is None or not set(sizes.index) <= set(means.mean.index):
        means = TermMeans.approximate(calibration_sample(rows, policy), policy)
        change: Callable[[same_children.Step], Change] = approximate_change
    else:
        change = partial(growing.of_the_same_children, means, measured)
    table = growing.growth(means, steps, change, measured, level_before)
    table["n"] = table["term"].map(sizes)
    if blocked:
        table.loc[0, "note"] = f"{blocked} is blocked, so this term cannot be compared with it."
    return Result(
        {
            "growth": table.reindex(columns=GROWTH.column_names),
            "growth.moves": conform_all(BAND_MOVES, list(growing.band_moves(sittings, steps))),
        }
    )


def _blocked_end_of_last_year(inputs: Inputs, term: str) -> str | None:
    """Last year's latest term, if it is blocked. An earlier one must not quietly stand in."""
    year = str(int(term[:4]) - 1)
    read = [i for i in inputs.lineage if i.table == "live_bands" and i.partition.startswith(year)]
    last = max(read, key=lambda each: each.partition, default=None)
    return last.partition if last and last.is_blocked else None


def _level_before(inputs: Inputs, first_term: pd.DataFrame) -> tuple[pd.DataFrame, Measured]:
    """Last year's bands and tables, in the other year level that most of these children were in."""
    year, bands = (
        str(int(first_term["term"].iloc[0][:4]) - 1),
        inputs.table("live_bands", earlier=True),
    )
    bands = bands[bands["term"].str.startswith(year)]
    bands = bands[bands["year_level"] != inputs.partition.year_level]
    level = list(
        bands.loc[bands["student_id"].isin(first_term["student_id"]), "year_level"].mode()[:1]
    )
    tables = (inputs.table(read.table, earlier=True) for read in _MEASURED)
    own = (rows[(rows["cohort"] == year) & rows["year_level"].isin(level)] for rows in tables)
    return bands[bands["year_level"].isin(level)], Measured(*own)
