"""The literal J1, run as CmdStan runs any program."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from rt_platform.sampling.program import Program, compiled

LITERAL = Program("j1_literal.stan", folder=Path(__file__).parent)


def literal_data(rows: pd.DataFrame) -> dict[str, np.ndarray | int]:
    """The rows with persons, items and families numbered from 1, in sorted order."""
    keys = {"person": ["student_id", "term"], "item": ["probe", "item_id"], "family": ["family"]}
    codes = {name: rows.groupby(key).ngroup().to_numpy() + 1 for name, key in keys.items()}
    return {
        "n_rows": len(rows),
        "n_persons": int(codes["person"].max()),
        "n_items": int(codes["item"].max()),
        "n_families": int(codes["family"].max()),
        **codes,
        "score": rows["score"].to_numpy(int),
        "rt_lower": rows["rt_lower"].to_numpy(),
        "rt_upper": rows["rt_upper"].to_numpy(),
    }


def sample_literal(rows: pd.DataFrame, folder: Path, **settings: int) -> list[str]:
    """Run with CmdStan's defaults and init=0.5; the paths of the chains' files."""
    compiled(LITERAL).sample(
        literal_data(rows), inits=0.5, seed=1, output_dir=folder, show_progress=False, **settings
    )
    return sorted(str(path) for path in Path(folder).glob("*.csv"))


def literal_scalars(paths: list[str], families: list[str]) -> dict[str, np.ndarray]:
    """Draws (chain, draw) of the scalar parameters, under the product's names."""
    traits = list(enumerate(["theta", *families], start=1))
    columns = {
        **{name: name for name in ("b0", "beta0", "sigma_b", "sigma_beta")},
        **{f"sigma_rt[{family}]": f"sigma_rt.{k - 1}" for k, family in traits[1:]},
        **{f"sd_person[{trait}]": f"sd_person.{k}" for k, trait in traits},
        **{f"cor[{x},{y}]": f"cor.{j}.{k}" for (j, x), (k, y) in combinations(traits, 2)},
    }
    chains = [pd.read_csv(path, comment="#", usecols=list(columns.values())) for path in paths]
    return {name: np.array([c[column] for c in chains]) for name, column in columns.items()}
