"""The policy's own raw-score cuts, and the versions of the probes that they hold for."""

from typing import NamedTuple

import pandas as pd

from rt_platform.achievement.equating import SCORE_STEP
from rt_platform.base.policy.achievement import Bands, FixedCuts
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.template import toml_value
from rt_platform.errors import PolicyError

MIN_LISTED_SHARE = 0.5  # of a version's responses; with less, its items have mostly changed
Form = tuple[str, ...]  # the names of its probes' versions, sorted


class InForce(NamedTuple):
    cuts: dict[tuple[str, Form], FixedCuts]  # by year level and form
    matches: pd.DataFrame  # how well each entry's items match the term's, for each of its probes


def check_fixed_cuts(policy: Policy) -> None:
    """Refuse cuts that could match no child, since percentiles would silently take their place."""
    scored_probes = {name for name, probe in policy.probes.items() if probe.timing != "anchor"}
    for number, cuts in enumerate(policy.bands.fixed_cuts, start=1):
        where = f"policy.toml, bands.fixed_cuts entry {number}"
        if cuts.year_level not in policy.year_levels:
            raise PolicyError(
                f"{where}: {cuts.year_level!r} is not a year level. Use a name in [year_levels]."
            )
        if unknown := sorted(set(cuts.probes) - scored_probes):
            raise PolicyError(
                f"{where}: M0 has no probe {unknown[0]!r}. "
                "Use the names in [probes], without the speed anchors."
            )


def in_force(bands: Bands, term: str, items: pd.DataFrame) -> InForce:
    """The entries that hold for a term with these items. Its own override those for every term."""
    entries = {
        (cuts.year_level, frozenset(cuts.probes)): (number, cuts)
        for applies_to in (None, term)
        for number, cuts in enumerate(bands.fixed_cuts, start=1)
        if cuts.term == applies_to
    }
    holding, matches = {}, []
    for (level, probes), (number, cuts) in entries.items():
        sat = items[items["year_level"] == level]
        best = {probe: _best_version(sat, probe, cuts.items.get(probe)) for probe in sorted(probes)}
        if not any(share < MIN_LISTED_SHARE for _, share in best.values()):
            form = tuple(sorted(version for version, _ in best.values()))
            holding[level, form] = _for_counted_items(cuts, sat[sat["version"].isin(form)])
        if probes <= set(sat["probe"]):
            matches += [
                (number, level, cuts.term, probe, share, _items_line(sat, probe))
                for probe, (_, share) in best.items()
            ]
    columns = ["entry", "year_level", "term", "probe", "listed_share", "items_line"]
    return InForce(holding, pd.DataFrame(matches, columns=columns).astype({"listed_share": float}))


def _for_counted_items(cuts: FixedCuts, items: pd.DataFrame) -> FixedCuts:
    """Cuts lowered by the share of their answers that are to items which no longer count.

    A listed item that the term lacks, as when it is set aside, is taken to have been reached as
    often as the next one in the list.
    """
    lost = items.loc[items["wrong_key"].fillna(False), "n_students"].sum()
    counted = items["n_students"].sum() - lost
    for probe, listed in cuts.items.items():
        reached = items[items["probe"] == probe].set_index("item_id")["n_students"]
        reached = reached.reindex(list(dict.fromkeys(listed)))
        lost += reached.bfill()[reached.isna()].sum()
    share = lost / max(lost + counted, 1)
    limits = {name: getattr(cuts, name) for name in ("high_risk_max", "moderate_risk_max")}
    lowered = {name: cut - cut * share // SCORE_STEP * SCORE_STEP for name, cut in limits.items()}
    return cuts.model_copy(update=lowered)


def _items_line(items: pd.DataFrame, probe: str) -> str:
    """The policy's line for the items of a probe's commonest version."""
    listed = items.loc[items["version"] == probe, "item_id"].tolist()
    return f"items.{toml_value(probe)} = {toml_value(listed)}"


def _best_version(items: pd.DataFrame, probe: str, listed: list[str] | None) -> tuple[str, float]:
    """The version with most of its responses on the listed items; with no list, the commonest."""
    own = items[items["probe"] == probe]
    if listed is None or own.empty:
        return probe, float("nan")
    n = own["n_students"]
    on_listed = n.where(own["item_id"].isin(listed), 0)
    shares = on_listed.groupby(own["version"]).sum() / n.groupby(own["version"]).sum()
    return str(shares.idxmax()), float(shares.max())
