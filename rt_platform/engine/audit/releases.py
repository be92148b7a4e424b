"""The releases that a result stood on: who approved each, and its gates' evidence."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from rt_platform.base.store.trail import Address
from rt_platform.engine.audit.child import Dossier
from rt_platform.engine.audit.lineage import ancestry
from rt_platform.engine.graph.loader import load
from rt_platform.engine.graph.periods import term_partition
from rt_platform.engine.graph.resolver import Resolver

RECORDS = ("risk_release", "profile_release")


@dataclass(frozen=True)
class Released:
    decision: str
    gates: tuple[str, ...]


def _in_words(record: pd.DataFrame) -> Iterator[Released]:
    for (term, level, model), gates in record.groupby(["term", "year_level", "model"]):
        first = gates.iloc[0]
        yield Released(
            f"{model} is released to {level} in {term}, approved by {first['approved_by']} on "
            f"{first['approved_on']:%Y-%m-%d}, on the evidence of {first['evidence_from']}.",
            tuple(f"{row.gate}, {row.status}: {row.evidence}" for row in gates.itertuples()),
        )


def releases_behind(resolver: Resolver, version: Address) -> list[Released]:
    """Those of the version's own term or year. An earlier one's reach it only as history."""
    asset, partition, _ = version
    if not {*RECORDS} & {*resolver.catalogue.with_ancestors(asset)}:
        return []
    found: dict[tuple[str, str], list[Released]] = {}
    for (name, term, key), receipt in ancestry(resolver.store, [version]).items():
        if name in RECORDS and term.startswith(partition.partition(".")[0]):
            if stored := resolver.store.surviving(name, term, key):
                rows = load(
                    resolver, resolver.catalogue.tables[name], [(term_partition(term), stored)]
                )
                found.setdefault((name, term), list(_in_words(rows)))
            elif receipt:
                decision = f"{name} {term}, approved by {receipt.notes['approved by']}, is pruned."
                found.setdefault((name, term), [Released(decision, ())])
    return [release for releases in found.values() for release in releases]


def explained(dossier: Dossier) -> Iterator[str]:
    """What releases put on one child's lists, each followed by its decision and its gates."""

    def behind(record: str, rows: pd.DataFrame) -> Iterator[str]:
        for release in _in_words(dossier.table(record).merge(rows)):
            yield from (release.decision, *(f"- {gate}" for gate in release.gates))

    bands = dossier.table("released_bands")
    for row in bands.itertuples():
        yield (
            f"{row.term}: the school's list has {row.band}, where the live band is {row.band_m0}. "
            "The year level's live bands were dealt out again, from the highest risk down. The "
            f"child's risk of ending the year below P25 is {row.p_below_p25:.3f}."
        )
        yield from behind("risk_release", bands.loc[[row.Index], ["term", "year_level"]])
    levels = dossier.table("live_bands")[["term", "year_level"]]
    labels = dossier.table("released_profiles").merge(levels)
    for row in labels.itertuples():
        yield f"{row.term}: the school's list has {row.profile}, in {row.profile_families}."
        own = {"term": row.term, "year_level": row.year_level, "model": row.profile.split("; ")}
        yield from behind("profile_release", pd.DataFrame(own))
