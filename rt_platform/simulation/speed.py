"""Rows simulated from the joint model itself, for recovery tests and benchmarks.

Unlike `rt-platform simulate`, nothing here departs from the model unless a design asks for it.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from rt_platform.models import SHAPE_PARAMETERS, THETA
from rt_platform.sampling.terms import term_mean_label
from rt_platform.scoring.residual import Residual, Shape

# The interval of a recorded t is (t − offset, t − offset + 1].
_OFFSETS = {"nearest": 0.5, "floor": 0.0, "ceiling": 1.0}


@dataclass(frozen=True)
class Population:
    """The true parameters. Traits are θ, then a speed for each family."""

    families: tuple[str, ...] = ("arithmetic", "missing_number")
    b0: float = 2.0
    beta0: float = float(np.log(5))
    sigma_b: float = 0.7
    sigma_beta: float = 0.25
    gamma_rapid: float = 0.0
    sigma_rt: tuple[float, ...] = (0.5, 0.45)
    sd_person: tuple[float, ...] = (1.0, 0.35, 0.3)
    cor: tuple[float, ...] = (0.2, 0.1, 0.55)  # the upper triangle, row by row
    term_means: tuple[tuple[float, ...], ...] = ()  # of each trait in each term; 0 if left out
    # J4's skew, tail_weight and spread_slope, with sigma_rt at an expected log time of beta0.
    shape: tuple[float, float, float] | None = None

    @property
    def traits(self) -> tuple[str, ...]:
        return (THETA, *self.families)

    @property
    def covariance(self) -> np.ndarray:
        upper = np.zeros((len(self.traits),) * 2)
        upper[np.triu_indices_from(upper, 1)] = self.cor
        return (upper + upper.T + np.eye(len(upper))) * np.outer(self.sd_person, self.sd_person)


@dataclass(frozen=True)
class Design:
    """One probe a family in each term. The defaults give one term of about 45,000 rows."""

    persons: int = 2550  # dealt out among the terms
    items: int = 30  # in each probe, in a fixed order
    time_limit_sec: float = 50.0  # no item starts after this much recorded time in a probe
    rounding: str = "nearest"
    cap_sec: float = np.inf
    first_family_share: float = 1.0  # of the children who sit the first family's probe
    tail_df: float | None = None  # Student-t residuals with these degrees of freedom: a misfit
    flag: str = "rapid_j2b"  # the flag on which gamma_rapid acts
    # Each term, and which version of each family's probe it has. Versions share no item.
    forms: tuple[tuple[str, tuple[int, ...]], ...] = (("2025-T3", ()),)
    minor_share: float = 0.0  # of residuals, drawn 1.5 SDs lower and twice as wide: a mixture

    def versions(self, n_families: int) -> np.ndarray:
        return np.array([versions or (0,) * n_families for _, versions in self.forms])


@dataclass(frozen=True)
class Simulation:
    rows: pd.DataFrame  # as rounding_bounds, with term, rapid_j2a and rapid_j2b
    persons: pd.DataFrame  # student_id, term, trait, value
    items: pd.DataFrame  # probe, item_id, family, b, beta; centred on the items with rows
    parameters: dict[str, float]  # by the names in a fit's table


def simulate(
    seed: int, design: Design | None = None, population: Population | None = None
) -> Simulation:
    """One seeded data set and its truth."""
    design, population = design or Design(), population or Population()
    rng = np.random.default_rng(seed)
    traits = rng.multivariate_normal(
        np.zeros(len(population.traits)), population.covariance, design.persons, method="cholesky"
    )
    term = np.arange(design.persons) % len(design.forms)
    terms = np.array([name for name, _ in design.forms])
    if population.term_means:
        traits += np.array(population.term_means)[term]
    items = _items(rng, design, population)
    rows = _timed_rows(rng, design, population, traits, items, term)
    rows = rows.assign(rapid_j2a=rows["rt_sec"] <= 2, rapid_j2b=_under_both_p05(rows))
    logit = population.b0 + traits[rows["person"], 0] - rows["b"]
    logit += population.gamma_rapid * rows[design.flag]
    rows["score"] = (rng.random(len(rows)) < expit(logit)).astype(float)

    ids = np.array([f"S{person:06d}" for person in range(design.persons)])
    rows["student_id"] = ids[rows["person"]]
    rows["school_id"] = "SCH" + (rows["person"] // 50).astype(str)
    rows["term"] = terms[term[rows["person"]]]
    persons = pd.DataFrame(traits, columns=population.traits).assign(
        student_id=ids, term=terms[term]
    )
    reached = items.loc[np.unique(rows["item"])].reset_index(drop=True)
    centre = reached[["b", "beta"]].mean()
    reached[["b", "beta"]] -= centre
    return Simulation(
        rows=rows.drop(columns=["person", "item", "b", "beta"]).reset_index(drop=True),
        persons=persons.melt(["student_id", "term"], var_name="trait"),
        items=reached,
        parameters=_parameters(population, centre, terms),
    )


def _items(rng: np.random.Generator, design: Design, population: Population) -> pd.DataFrame:
    n_versions = design.versions(len(population.families)).max() + 1
    family = np.tile(np.repeat(population.families, design.items), n_versions)
    suffix = np.repeat(
        [str(n + 1) if n else "" for n in range(n_versions)], len(family) // n_versions
    )
    b, beta = rng.standard_normal((2, len(family)))
    return pd.DataFrame(
        {
            "probe": np.char.add(np.char.upper(family), suffix),
            "item_id": [f"q{n % design.items + 1:03d}" for n in range(len(family))],
            "family": family,
            "b": population.sigma_b * (b - b.mean()),
            "beta": population.sigma_beta * (beta - beta.mean()),
        }
    )


def _timed_rows(
    rng: np.random.Generator,
    design: Design,
    population: Population,
    traits: np.ndarray,
    items: pd.DataFrame,
    term: np.ndarray,
) -> pd.DataFrame:
    """The rows that children reach. Stopping rests on recorded times alone, so is ignorable."""
    shape = (design.persons, len(population.families), design.items)
    noise = rng.standard_t(design.tail_df, shape) if design.tail_df else rng.standard_normal(shape)
    if design.minor_share:
        noise = np.where(rng.random(shape) < design.minor_share, 2 * noise - 1.5, noise)
    probe = design.versions(shape[1])[term] * shape[1] + np.arange(shape[1])
    shown = probe[:, :, None] * design.items + np.arange(design.items)
    location = population.beta0 + items["beta"].to_numpy()[shown] - traits[:, 1:, None]
    of_times = population.shape and Shape.of(*np.array([*population.shape, population.beta0]))
    residual = Residual(np.array(population.sigma_rt)[:, None], of_times)
    seconds = np.exp(residual.log_time(location, noise))
    recorded, lower, upper = _record(seconds, design)
    kept = (recorded.cumsum(axis=2) - recorded < design.time_limit_sec) & (recorded > 0)
    kept[rng.random(design.persons) >= design.first_family_share, 0] = False
    person, item = np.nonzero(kept)[0], shown[kept]
    return (
        items.loc[item]
        .reset_index(drop=True)
        .assign(
            person=person,
            item=item,
            rt_sec=recorded[kept],
            rt_lower=lower[kept],
            rt_upper=upper[kept],
        )
    )


def _record(seconds: np.ndarray, design: Design) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The time that a platform would record, and the interval that it stands for."""
    offset, width = (0.0, 0.0) if design.rounding == "exact" else (_OFFSETS[design.rounding], 1.0)
    recorded = np.minimum(np.floor(seconds + offset) if width else seconds, design.cap_sec)
    lower = recorded - offset
    return recorded, lower, np.where(recorded < design.cap_sec, lower + width, np.inf)


def _under_both_p05(rows: pd.DataFrame) -> np.ndarray:
    p05 = [rows.groupby(by)["rt_sec"].transform("quantile", 0.05) for by in ("item", "family")]
    return rows["rt_sec"].to_numpy() <= np.minimum(*(cut.to_numpy() for cut in p05))


def _parameters(population: Population, centre: pd.Series, terms: np.ndarray) -> dict[str, float]:
    traits = population.traits
    pairs = zip(*np.triu_indices(len(traits), 1), population.cor, strict=True)
    return {
        "b0": population.b0 - centre["b"],
        "beta0": population.beta0 + centre["beta"],
        "sigma_b": population.sigma_b,
        "sigma_beta": population.sigma_beta,
        "gamma_rapid": population.gamma_rapid,
        **{f"sigma_rt[{f}]": s for f, s in zip(traits[1:], population.sigma_rt, strict=True)},
        **{f"sd_person[{t}]": s for t, s in zip(traits, population.sd_person, strict=True)},
        **{f"cor[{traits[i]},{traits[j]}]": value for i, j, value in pairs},
        **{
            term_mean_label(term, trait): mean
            for term, means in zip(terms, population.term_means, strict=False)
            for trait, mean in zip(traits, means, strict=True)
        },
        **{
            f"{name}[{family}]": value
            for name, value in zip(SHAPE_PARAMETERS, population.shape or (0, 0, 0), strict=True)
            for family in population.families
        },
    }
