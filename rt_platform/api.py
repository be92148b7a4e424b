"""For notebooks: read a workspace's tables and fits, or fit a model on a data frame.

Nothing here imports Dagster or writes to a workspace.
"""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.base.policy.loading import parse_policy
from rt_platform.base.policy.model import Policy
from rt_platform.contract import thresholds
from rt_platform.contract.bounds import with_bounds
from rt_platform.engine.graph.loader import usable_versions
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.results import read_table, read_table_as_of
from rt_platform.engine.graph.timeline import moment
from rt_platform.errors import InputError, NotCurrentError, PlatformError
from rt_platform.models import MODELS
from rt_platform.sampling.arviz_import import import_arviz
from rt_platform.sampling.tables import DRAWS_FILE
from rt_platform.speed import fitting
from rt_platform.speed.design import NotFittable
from rt_platform.workspace import Workspace

__all__ = ["Results", "fit_model", "open_workspace"]


@dataclass(frozen=True)
class Results:
    """A workspace's results. Each call checks anew that what it gives is current and intact."""

    workspace: Workspace

    def _resolver(self, partition: str | None) -> Resolver:
        resolver = Resolver(self.workspace, CATALOGUE)
        resolver.periods.require(partition)
        return resolver

    def table(
        self,
        name: str,
        partition: str | None = None,
        *,
        stale_ok: bool = False,
        as_of: str | date | None = None,
    ) -> pd.DataFrame:
        """The table that `rt-platform export` would give."""
        resolver = self._resolver(partition)
        if as_of is not None:
            at = moment(as_of, resolver.periods.policy.calendar.timezone)
            return read_table_as_of(resolver, name, partition, at)
        return read_table(resolver, name, partition, stale_ok=stale_ok)

    def fit(self, asset: str, partition: str | None = None, *, stale_ok: bool = False) -> Any:
        """One fit's draws of scalar and item parameters, as ArviZ opens them."""
        resolver = self._resolver(partition)
        states = resolver.overlapping([CATALOGUE.declaration(asset).asset], partition)
        versions = usable_versions(resolver, states, stale_ok=stale_ok)
        drawn = {p.key: version for p, version in versions if DRAWS_FILE in version.receipt.files}
        if not drawn:
            raise NotCurrentError(f"{asset} has no draws.")
        if len(drawn) > 1:
            raise PlatformError(f"Name one partition of {asset}: {', '.join(drawn)}.")
        return import_arviz().from_netcdf(drawn.popitem()[1].file(DRAWS_FILE))


def open_workspace(folder: str | Path = ".") -> Results:
    return Results(Workspace.open(Path(folder)))


def fit_model(
    model: str, rows: pd.DataFrame, policy: Policy | dict[str, Any] | None = None
) -> fitting.SpeedFit:
    """Fit t1b, t1c, j0, j1, j2a, j2b, j3 or j4 to one year level's clean rows.

    `rows` needs student_id, item_id and rt_sec, and for a joint model score. It may have term,
    probe, family and school_id. The policy gives the rounding, the caps and the sampler's settings.
    """
    if model not in MODELS:
        raise PlatformError(f"No model is named {model}. There are: {', '.join(MODELS)}.")
    policy = policy if isinstance(policy, Policy) else parse_policy(policy or {})
    rows = _clean_rows(rows, MODELS[model].joint, policy)
    caps = {name: probe.cap_sec for name, probe in policy.probes.items()}
    items = thresholds.item_thresholds(rows, thresholds.family_thresholds(rows))
    flagged = thresholds.with_flags(rows, items, policy.rapid.legacy_cut_sec)
    try:
        return fitting.fit_model(
            MODELS[model], with_bounds(flagged, policy.responses.rounding, caps), policy
        )
    except NotFittable as reason:
        raise InputError(f"{model} cannot be fitted: {reason}.") from None


def _clean_rows(rows: pd.DataFrame, joint: bool, policy: Policy) -> pd.DataFrame:
    """A frame meets no gate on its way here, so what would mislead a fit is refused."""
    if absent := {"student_id", "item_id", "rt_sec", *["score"] * joint} - set(rows.columns):
        raise InputError(f"The frame needs these columns: {', '.join(sorted(absent))}.")
    if "year_level" in rows and rows["year_level"].nunique() > 1:
        raise InputError("The frame has several year levels. Fit each on its own.")
    labels = ["student_id", "item_id", "term", "probe", "family"]
    rows = rows.assign(**{name: "all" for name in labels if name not in rows})
    times = pd.to_numeric(rows["rt_sec"], errors="coerce").astype(float)
    faults = {
        "a blank id, term, probe or family": rows[labels].isna().any(axis="columns"),
        "a time that is not a positive number": ~np.isfinite(times) | (times <= 0),
        'a fractional time, which needs rounding = "exact"': (times % 1 > 0)
        & (policy.responses.rounding != "exact"),
        "a repeat of an earlier row's student, term and item": rows.duplicated(labels[:-1]),
    }
    if joint:
        faults["a score other than 0 or 1"] = ~rows["score"].isin([0, 1])
    for fault, where in faults.items():
        if where.any():
            raise InputError(f"The row at position {np.argmax(where)} has {fault}.")
    text = {name: rows[name].astype("str").astype("category") for name in labels}
    return rows.assign(**text, rt_sec=times).reset_index(drop=True)
