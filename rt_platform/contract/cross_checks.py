"""The contract's finished tables, set beside their inputs for the suites to judge.

Nothing here uses the masks or functions that made the tables, and nothing reaches a verdict.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rt_platform.base.inputs.coded import distinct, recode, spread
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.columns import ITEM
from rt_platform.contract.tables import CLEAN, PLACE, REASONS, ROW_KEY


def totals(n_read: int, n_made: int) -> pd.DataFrame:
    return pd.DataFrame({"n_read": [n_read], "n_made": [n_made]})


def ledger(
    responses: pd.DataFrame, clean: pd.DataFrame, excluded: pd.DataFrame, term: str, policy: Policy
) -> pd.DataFrame:
    """Each delivered file and row, with how often and as what the two tables hold it."""
    # A clean row has no file and row of its own. Among rows not skipped, its key finds them.
    used = np.flatnonzero(responses["skipped_as"].isna())
    as_clean = used[_found(responses[list(ROW_KEY)].iloc[used], clean)]
    as_excluded = _found(responses[PLACE], excluded)
    entered_as = pd.Categorical.from_codes(np.full(len(responses), -1), [CLEAN, *REASONS])
    entered_as[as_clean] = CLEAN
    entered_as[as_excluded] = excluded["reason"].astype(entered_as.dtype).array
    timings = {name: probe.timing for name, probe in policy.probes.items()}
    return responses[[*PLACE, "skipped_as", "is_practice", "rt_sec"]].assign(
        n_entries=np.bincount(np.concatenate([as_clean, as_excluded]), minlength=len(responses)),
        entered_as=entered_as,
        timing=recode(responses["probe"], lambda probes: probes.map(timings)),
        attempted_score=responses["score"].where(responses["is_attempted"].fillna(False)),
        legacy_form=_legacy_form(responses, term, policy),
    )


def _found(keys: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    """The place among `keys` of each row. One that was never delivered lands on the last."""
    return pd.MultiIndex.from_frame(keys).get_indexer(
        pd.MultiIndex.from_frame(rows[keys.columns])
    ) % max(len(keys), 1)


def _legacy_form(responses: pd.DataFrame, term: str, policy: Policy) -> pd.Series:
    """The number of the policy's legacy form that each row is of, if any."""
    number = pd.Series(np.nan, responses.index, np.float32)
    for place, form in enumerate(policy.responses.legacy_forms):
        if form.term == term:
            number[
                responses["probe"].eq(form.probe) & responses["year_level"].eq(form.year_level)
            ] = place
    return number


def widths(bounds: pd.DataFrame, caps: Mapping[str, float | None]) -> pd.DataFrame:
    """How far each bound lies from its time, or from its cap. An open bound is blank."""
    cap = spread(
        [caps.get(name) or np.inf for name in distinct(bounds["probe"])], bounds["probe"], np.inf
    )
    return bounds[[*ITEM, "rt_lower"]].assign(
        sec_to_cap=cap - bounds["rt_sec"],
        sec_below=bounds["rt_sec"].clip(upper=cap) - bounds["rt_lower"],
        sec_above=bounds["rt_upper"].replace(np.inf, np.nan) - bounds["rt_sec"],
    )


def recomputed(items: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Each threshold's distance from the lesser of pandas' two quantiles."""
    item, family = (
        rows.groupby(by, observed=True)["rt_sec"].quantile(0.05) for by in (ITEM, "family")
    )
    both = items.join(item.rename("item"), on=ITEM).join(family.rename("whole"), on="family")
    return both[ITEM].assign(
        gap_sec=both["threshold"] - both[["item", "whole"]].min(axis="columns")
    )


def beside_thresholds(flags: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    thresholds = items["threshold"].to_numpy()[_found(items[ITEM], flags)]
    return flags[[*ITEM, "rt_sec", "rapid_j2a", "rapid_j2b"]].assign(threshold=thresholds)
