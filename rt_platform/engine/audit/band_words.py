"""Why a child has their band, or has none, in sentences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rt_platform.achievement.tables import HELD
from rt_platform.engine.audit.child import Dossier

_RULES = {
    "percentile": "The cuts are percentiles of this form's total in the term.",
    "fixed_cuts": "The policy fixes the cuts.",
    "equated_to_fixed_cuts": "The cuts match the policy's fixed cuts for another form.",
    "nearly_all_right": "So many right, of the usual number of items, is never at risk.",
    "nearly_all_wrong": "So few right is never low_risk.",
    "too_few_children": "Too few of the year level have sat. The band will come when more do.",
    "form_too_small": "Too few children sat this form to set cuts.",
    "form_without_cuts": "The term closed with no cuts for this form. Sit the usual probes.",
    "rare_probes_only": "Too few children sat the same items. Sit the usual probes.",
    "sit_again": "The child must sit again, since every probe that they began ended too early.",
    "set_aside": "The child sat, but the policy sets their rows aside until they are put right.",
    "other_year_level": "The child sat, but the export gives another year level than the roster "
    "and their probes do. Their rows are held until one of the two is corrected.",
    "nothing_scorable": "Nothing could be scored. Arrange a sitting.",
}
_SAT_AGAIN = "This later sitting is the one on the school's list."
_CAUTIONS = {
    "accurate_but_few_reached": "{0.reached_accuracy:.0%} of the scorable items were right.",
    "part_of_usual_form": "a probe that most of the year level sat is not in this form.",
    "ranked_apart": "no child or probe links this form to most of the year level.",
}


def explained_bands(dossier: Dossier) -> Iterator[str]:
    issued = dossier.table("live_bands")
    yield from (" ".join(_band(row)) for row in issued.itertuples())
    for row in dossier.table("late_bands").itertuples():
        is_again = pd.notna(row.band) and row.term in set(issued["term"])
        yield " ".join([*_band(row), "The term had already closed.", *[_SAT_AGAIN] * is_again])
    for _, attempts in dossier.table("responses.attempts").groupby(["term", "probe"]):
        yield _attempts(attempts)
    items = dossier.table("score_m0.items")
    answered = dossier.table("responses").dropna(subset="score")
    item = ["term", "year_level", "probe", "item_id"]
    wrong = items.loc[items["wrong_key"].fillna(False), item].merge(answered[item])
    for row in wrong.drop_duplicates().itertuples():
        yield f"{row.term}, {row.probe}: item {row.item_id} does not count, as its key looks wrong."


def _band(row: Any) -> Iterator[str]:
    yield f"{row.term}: {'no band' if pd.isna(row.band) else row.band}."
    if pd.notna(row.form) and row.reason not in HELD:
        yield f"The raw score is {row.raw_score:g} from {row.n_scorable} scorable items of"
        yield f"{row.form}."
    yield _RULES[row.reason]
    if pd.notna(row.band):
        yield f"high_risk is up to {row.high_risk_max:g},"
        yield f"and moderate_risk up to {row.moderate_risk_max:g}."
    if pd.notna(row.percentile):
        yield f"The score is at percentile {row.percentile:.1f} of the year level."
    if pd.notna(row.provisional) and row.provisional:
        yield "The band is provisional, since too little of the year level has sat."
    if pd.notna(row.left_out):
        yield f"Left out: {row.left_out}."
    if pd.notna(row.caution):
        yield f"Caution, {row.caution}: {_CAUTIONS[row.caution].format(row)}"


def _attempts(attempts: pd.DataFrame) -> str:
    (counted,) = attempts[attempts["counts"]].itertuples()
    if counted.is_cut_short:
        why = "the fullest, and every one was cut short"
    elif counted.attempt == attempts["attempt"].max():
        why = "the latest"
    else:
        why = "the latest that was not cut short"
    each = ", ".join(f"{one.n_scored} in attempt {one.attempt}" for one in attempts.itertuples())
    return (
        f"{counted.term}, {counted.probe}: attempt {counted.attempt} counts, as it is {why}. "
        f"The scored items were {each}."
    )
