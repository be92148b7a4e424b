"""What shared items allow: comparing one term with another, and carrying a calibration over."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rt_platform.base.schema.columns import PERSON

TERM_MEAN = "term_mean"
_ITEM = ["probe", "item_id"]


def term_mean_label(term: str, trait: str) -> str:
    return f"{TERM_MEAN}[{term},{trait}]"


def term_groups(rows: pd.DataFrame) -> list[list[str]]:
    """The terms, grouped where shared items link them, directly or through other terms."""
    sat = rows[["term", *_ITEM]].drop_duplicates().astype(str)
    groups: list[set[str]] = []
    for terms in set(sat.groupby(_ITEM)["term"].agg(frozenset)):
        linked = [group for group in groups if group & terms]
        groups = [group for group in groups if group not in linked] + [set(terms).union(*linked)]
    return sorted(sorted(group) for group in groups)


def linking(rows_by_trait: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """For each trait, its `n_groups` of linked terms, and a `note` where there are several."""
    found = []
    for trait, rows in rows_by_trait.items():
        groups = [" and ".join(group) for group in term_groups(rows)]
        note = (
            f"No item links {' with '.join(groups)}, so {trait} cannot be compared between them: "
            "any difference assumes that their items are alike."
        )
        found.append((trait, len(groups), note if len(groups) > 1 else None))
    return pd.DataFrame(found, columns=["trait", "n_groups", "note"]).astype({"n_groups": int})


def on_other_items(rows: pd.DataFrame, calibrated: pd.DataFrame) -> np.ndarray:
    """Mark each child's rows of a probe if most of them are on items that `calibrated` lacks."""
    new = ~pd.MultiIndex.from_frame(rows[_ITEM]).isin(pd.MultiIndex.from_frame(calibrated[_ITEM]))
    sitting = rows.groupby([*PERSON, "probe"], observed=True).ngroup().to_numpy()
    return (np.bincount(sitting, new) > np.bincount(sitting) / 2)[sitting]


def changed_probes(rows: pd.DataFrame, marked: np.ndarray) -> pd.DataFrame:
    """By term and probe, the `n_changed` children whose rows `on_other_items` marked."""
    sittings = rows[[*PERSON, "probe"]].assign(n_changed=marked).drop_duplicates()
    counts = sittings.groupby(["term", "probe"], observed=True, as_index=False)["n_changed"].sum()
    return counts.astype({"term": str, "probe": str})
