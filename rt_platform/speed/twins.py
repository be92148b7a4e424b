"""With one family T1b is T1c, and J0 is J1, but for the name of the speed. One fit serves both."""

import re
from dataclasses import replace

import pandas as pd

from rt_platform.base.schema.result import Result, Stored
from rt_platform.models import MODELS, POOLED, THETA, Model
from rt_platform.sampling.fitted import fit_tables_of, no_changes
from rt_platform.sampling.posterior import as_netcdf, read_netcdf
from rt_platform.sampling.tables import DRAWS_FILE
from rt_platform.sampling.terms import linking, term_groups

_BY_SPEED = ("sigma_rt_dim", "sd_person_dim", "cor_dim", "term_mean_dim")


def twin_of(model: Model, rows: pd.DataFrame) -> Model | None:
    """The other model that gives the same fit of these rows, with nothing to warn of."""
    families = rows["family"].unique()
    if len(families) > 1 or THETA in families or len(term_groups(rows)) > 1:
        return None
    for other in MODELS.values():
        named = replace(other, name=model.name, description=model.description)
        if named == replace(model, by_family=not model.by_family):
            return other
    return None


def renamed_fit(model: Model, twin: Model, stored: Stored, family: str) -> Result:
    """The twin's stored fit, as this model's."""
    old, new = (POOLED, family) if model.by_family else (family, POOLED)
    last_name = re.compile(rf"(?:^|(?<=[\[,])){re.escape(old)}(?=\]?$)")

    def renamed(label: str) -> str:
        return last_name.sub(lambda _: new, label)

    tables, draws = fit_tables_of(twin.asset, stored), read_netcdf(stored.file(DRAWS_FILE))
    tables[""]["parameter"] = tables[""]["parameter"].map(renamed)
    tables[".persons"]["trait"] = tables[".persons"]["trait"].map(renamed)
    tables[".diagnostics"]["cpu_sec"] = 0.0
    posterior = draws["posterior"].to_dataset()
    labels = {d: [*map(renamed, posterior[d].to_numpy())] for d in _BY_SPEED if d in posterior}
    draws["posterior"] = posterior.assign_coords(labels)
    draws["constant_data"].attrs["model"] = model.name
    return Result(
        {model.asset + part: table for part, table in tables.items()},
        files={DRAWS_FILE: as_netcdf(draws)},
        evidence={"linking": linking({}), "changed_probes": no_changes()},
        notes={
            "status": tables[".diagnostics"]["status"].item(),
            "sampled_as": f"{twin.asset}, which with one family is the same model.",
        },
    )
