"""The diagnostics gate: measure a fit's chains, then judge the measures."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rt_platform.base.policy.sampling import Diagnostics
from rt_platform.sampling.convergence import bfmi, convergence
from rt_platform.sampling.draws import Chain, Moments


@dataclass(frozen=True)
class Measures:
    """A diagnostic that cannot be computed is NaN, which meets no limit."""

    convergence: pd.DataFrame  # r_hat, ess_bulk and ess_tail of each scalar and item parameter
    draws: int
    divergences: int
    max_treedepth: int
    min_ebfmi: float
    max_person_r_hat: float | None
    finite: bool
    frozen: bool

    @property
    def max_r_hat(self) -> float:
        return float(self.convergence["r_hat"].max(skipna=False))

    @property
    def min_ess_bulk(self) -> float:
        return float(self.convergence["ess_bulk"].min(skipna=False))

    @property
    def min_ess_tail(self) -> float:
        return float(self.convergence["ess_tail"].min(skipna=False))


@dataclass(frozen=True)
class Verdict:
    status: str
    reasons: tuple[str, ...]
    needs_restart: bool  # more draws from the same chains would not mend it


def measure(chains: Sequence[Chain]) -> Measures:
    gated = pd.concat([_gated_draws(chain) for chain in chains])
    draws = gated.to_numpy().reshape(len(chains), -1, gated.shape[1])
    stats = {name: np.array([c.stats[name] for c in chains]) for name in chains[0].stats}
    person_means = [part.mean for c in chains for parts in c.persons.values() for part in parts]
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        # Broken chains make NumPy warn of what the verdict will say.
        warnings.simplefilter("ignore")
        return Measures(
            convergence=convergence(draws).set_axis(gated.columns),
            draws=len(gated),
            divergences=int(stats["diverging"].sum()),
            max_treedepth=int(stats["tree_depth"].max()),
            min_ebfmi=float(np.min(bfmi(stats["energy"]))),
            max_person_r_hat=_max_person_r_hat(chains),
            finite=all(np.isfinite(v).all() for v in [draws, stats["lp"], *person_means]),
            # Such a chain can report a perfect ESS.
            frozen=bool((np.ptp(draws, axis=1) == 0).any()),
        )


def judge(measures: Measures, limits: Diagnostics) -> Verdict:
    m = measures
    ess = float(np.min([m.min_ess_bulk, m.min_ess_tail]))
    person_r_hat = 1.0 if m.max_person_r_hat is None else m.max_person_r_hat
    of_r_hat = f"R-hat reaches {m.max_r_hat:.3f}"
    of_ess = f"the least effective sample size is {ess:.0f}"
    of_divergences = f"{m.divergences} of {m.draws} draws diverged"
    broken = _unmet(
        (m.finite, "a draw is not finite"),
        (not m.frozen, "a chain never moved"),
        (m.min_ebfmi >= limits.min_ebfmi, f"E-BFMI falls to {m.min_ebfmi:.3f}"),
        (person_r_hat <= limits.max_person_r_hat, f"a person's R-hat is {person_r_hat:.3f}"),
        (m.max_r_hat <= limits.warn_r_hat, of_r_hat),
        (m.divergences <= limits.warn_divergent_share * m.draws, of_divergences),
    )
    if failures := broken + _unmet((ess >= limits.warn_ess, of_ess)):
        return Verdict("fail", failures, needs_restart=bool(broken or m.divergences))
    shortfalls = _unmet(
        (m.max_r_hat <= limits.pass_r_hat, of_r_hat),
        (ess >= limits.pass_ess, of_ess),
        (m.divergences == 0, of_divergences),
    )
    return Verdict("warn" if shortfalls else "pass", shortfalls, needs_restart=m.divergences > 0)


def _unmet(*conditions: tuple[bool, str]) -> tuple[str, ...]:
    return tuple(complaint for met, complaint in conditions if not met)


def _gated_draws(chain: Chain) -> pd.DataFrame:
    """A column for each scalar, under its label, and for each item parameter."""
    items = [pd.DataFrame(draws).add_prefix(f"{name}.") for name, draws in chain.items.items()]
    return pd.concat([pd.DataFrame(chain.scalars), *items], axis="columns")


def _max_person_r_hat(chains: Sequence[Chain]) -> float | None:
    """Split R-hat (Gelman et al., BDA3, equation 11.4), which needs moments and no draws."""
    largest = []
    for name, parts in chains[0].persons.items():
        middle = len(parts) // 2
        halves = [
            Moments.pooled(chain.persons[name][half])
            for chain in chains
            for half in (slice(middle), slice(middle, None))
        ]
        within = np.mean([half.variance for half in halves], axis=0)
        between = np.var([half.mean for half in halves], axis=0, ddof=1)
        largest.append(np.sqrt(1 - 1 / halves[0].n + between / within).max())
    return float(np.max(largest)) if largest else None
