"""J2a and J2b on simulated Year 1 terms in which only half the children sit arithmetic."""

import argparse
import sys

import pandas as pd

from rt_platform.models import MODELS, Model
from rt_platform.simulation.speed import Design, Population, simulate
from rt_platform.speed.fitting import fit_model

GAMMA_RAPID = -1.04
SHOWN = ["status", "attempts", "divergences", "max_r_hat", "min_ess_bulk", "min_ebfmi", "cpu_sec"]


def one_term(model: Model, seed: int, persons: int) -> dict:
    design = Design(persons, first_family_share=0.5, cap_sec=60, flag=str(model.flag))
    fitted = fit_model(model, simulate(seed, design, Population(gamma_rapid=GAMMA_RAPID)).rows)
    gamma = fitted.summary.set_index("parameter").loc["gamma_rapid"]
    row = {
        "model": model.name,
        "term": seed,
        **fitted.fit.diagnostics.iloc[0][SHOWN],
        "gamma_rapid": gamma["mean"],
        "covered": gamma["q025"] < GAMMA_RAPID < gamma["q975"],
    }
    print(*row.values(), file=sys.stderr)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--terms", type=int, default=10)
    parser.add_argument("--persons", type=int, default=Design.persons, help="children in a term")
    options = parser.parse_args()
    seeds = range(1, options.terms + 1)
    table = pd.DataFrame(
        one_term(MODELS[name], seed, options.persons) for seed in seeds for name in ("j2a", "j2b")
    )
    print(table.round(3).to_string(index=False))
    if (table["status"] != "pass").any():
        sys.exit("Not every fit reached pass.")


if __name__ == "__main__":
    main()
