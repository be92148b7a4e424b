"""What A2 costs on a simulated year level, how well it recovers growth, and how far calibrating
on a sample moves its scores.

Run as `python -m benchmarks.a2_cost`.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.cost import measured
from rt_platform.achievement.a2.fitting import fit_a2, score_frozen
from rt_platform.achievement.a2.program import PROGRAM
from rt_platform.achievement.a2.rows import a2_rows
from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.sampling import CalibrationSettings
from rt_platform.base.schema.columns import PERSON
from rt_platform.contract.responses import build_responses
from rt_platform.sampling.program import compiled
from rt_platform.simulation.workspace import simulate_workspace


def simulated_rows(root: Path, students: int, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A2's rows for three terms of Foundation, and the true θ."""
    simulate_workspace(root, students, seed, year_levels=["foundation"], outcomes=False)
    terms = []
    for folder in sorted((root / "inbox/responses").iterdir()):
        files = tuple(SourceFile(f"{folder.name}/{f.name}", f) for f in sorted(folder.iterdir()))
        read = build_responses(files, Policy(), lambda ids: ids.isin([])).tables["responses"]
        terms.append(a2_rows(read.assign(term=folder.name), Policy()))
    return pd.concat(terms, ignore_index=True), pd.read_csv(root / "truth/persons.csv")


def fitted_persons(rows: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    with measured() as cost:
        fitted = fit_a2(rows, policy)
    print(fitted.notes, f"{len(fitted.persons):,} person-administrations", sep="\n")
    print(fitted.fit.diagnostics.round(3).to_string(index=False))
    print(f"With scoring: {cost.cpu_sec:.0f} CPU-seconds, {cost.peak_mib:.0f} MiB", flush=True)
    return fitted.persons.set_index(PERSON)


def scored_later(rows: pd.DataFrame) -> pd.DataFrame:
    """Every term's persons, under a calibration that was frozen before the last term."""
    *earlier, _ = sorted(rows["term"].unique())
    fitted = fit_a2(rows[rows["term"].isin(earlier)], Policy())
    rescored = score_frozen(rows, Policy().priors, fitted.draws, fitted.persons, earlier)
    return rescored.persons.set_index(PERSON)


def print_growth(persons: pd.DataFrame, theta: pd.Series) -> None:
    means = persons.assign(truth=theta)[["mean", "truth"]].groupby("term").mean()
    print("Growth since the first term:", (means - means.iloc[0]).round(3), sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=880)
    parser.add_argument("--sample", type=int, default=1000, help="0 for no second fit")
    parser.add_argument("--frozen", action="store_true", help="also score term 4 from a frozen fit")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        rows, truth = simulated_rows(Path(folder), options.students, options.seed)
    compiled(PROGRAM)

    full = fitted_persons(rows, Policy())
    theta = truth[truth["trait"] == "theta"].set_index(PERSON)["value"]
    print(f"Correlation with the true θ: {full['mean'].corr(theta):.3f}", flush=True)
    print_growth(full, theta)
    if options.frozen:
        print_growth(scored_later(rows), theta)
    if options.sample:
        scored = fitted_persons(
            rows, Policy(calibration=CalibrationSettings(max_persons=options.sample))
        )
        print(f"Correlation with the full fit's means: {scored['mean'].corr(full['mean']):.4f}")
        ratio = (scored["sd"] / full["sd"]).quantile([0, 0.01, 0.5, 0.99, 1])
        print("Quantiles of SD over the full fit's:", ratio.round(3).to_dict())


if __name__ == "__main__":
    main()
