"""Who is in each year level, whether or not they have sat, and where they stood before."""

from dataclasses import dataclass, field
from typing import Self

import pandas as pd

from rt_platform.achievement.tables import LIVE_BAND_EARLIER
from rt_platform.base.inputs.coded import is_among
from rt_platform.base.policy.achievement import Bands
from rt_platform.base.schema.columns import CHILD
from rt_platform.base.schema.frames import conform_all


@dataclass(frozen=True)
class YearLevels:
    children: pd.DataFrame  # as live_bands.earlier
    incomplete: frozenset[str]  # the year levels whose bands are provisional
    counts: pd.DataFrame = field(default_factory=pd.DataFrame)  # with each one's `share_sat`

    @classmethod
    def of(
        cls,
        ranked: pd.DataFrame,
        delivered: pd.DataFrame,
        enrolled: pd.DataFrame | None,
        earlier: pd.DataFrame | None,
        bands: Bands,
        term: str,
    ) -> Self:
        """A year level is everyone delivered, and everyone enrolled or else seen this year.

        `ranked` has the probes that count, and `earlier` is live_bands with `normal_score`.
        """
        nobody = conform_all(LIVE_BAND_EARLIER, []).rename(columns={"earlier_term": "term"})
        enrolled = nobody if enrolled is None else enrolled
        earlier = (nobody if earlier is None else earlier).sort_values("term", ascending=False)
        is_listed = earlier["year_level"].isin(enrolled["year_level"].unique())
        seen = earlier[~is_listed & earlier["term"].str.startswith(term[:4])]
        everyone = pd.concat([each[CHILD] for each in (delivered, enrolled, seen)])
        everyone = everyone.drop_duplicates("student_id")
        everyone = everyone[everyone["year_level"].isin(ranked["year_level"].unique())]
        has_sat = is_among(everyone["student_id"], ranked["student_id"])
        counts = has_sat.groupby(everyone["year_level"]).agg(
            n_sat="sum", n_children="size", share_sat="mean"
        )
        incomplete = frozenset(counts.index[counts["share_sat"] < bands.final_share])

        # Earlier scores are needed only where no one probe links enough of the year level.
        most = ranked.groupby(["year_level", "version"]).size().groupby("year_level").max()
        unlinked = counts.index[most < bands.final_share * counts["n_children"]]
        latest = earlier.dropna(subset="normal_score").drop_duplicates("student_id")
        latest = latest[["student_id", "term", "normal_score"]].rename(
            columns={"term": "earlier_term"}
        )
        children = everyone[everyone["year_level"].isin(unlinked)].merge(latest, how="left")
        return cls(children, incomplete, counts.reset_index())

    @classmethod
    def as_pinned(cls, children: pd.DataFrame | None, cuts: pd.DataFrame) -> Self:
        """From a closed term's live_bands.earlier and live_bands.cuts."""
        incomplete = frozenset(cuts.loc[cuts["provisional"].fillna(False), "year_level"])
        return cls(conform_all(LIVE_BAND_EARLIER, []) if children is None else children, incomplete)

    def earlier_scores(self, level: str) -> pd.Series:
        """By child, for all of the year level; blank for one who has none."""
        own = self.children[self.children["year_level"] == level]
        return own.set_index("student_id")["normal_score"]
