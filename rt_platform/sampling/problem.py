"""What is to be sampled: a program, its data, and which of its variables matter."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rt_platform.base.policy.sampling import Sampler
from rt_platform.sampling.program import Program

LOG_PRIOR = "lprior"

# Stan's variables by name, each with its draws along the first axis.
Variables = dict[str, np.ndarray]


@dataclass(frozen=True)
class Problem:
    """The program must also define `lprior`, the log prior of its population parameters."""

    program: Program
    data: Mapping[str, Any]
    # Label to Stan element, such as "sigma_rt[pooled]": "sigma_rt[1]". Gated and kept.
    scalars: Mapping[str, str]
    # Stan vector to the labels of its elements. Gated and kept.
    items: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Quantities that are only summarised, each from a block of draws.
    persons: Mapping[str, Callable[[Variables], np.ndarray]] = field(default_factory=dict)
    # Jittered initial values for one chain.
    inits: Callable[[np.random.Generator], Mapping[str, Any]] | None = None
    # Rough posterior variances on the unconstrained scale, which spare most of the warm-up.
    inverse_metric: np.ndarray | None = None
    # Arguments of `command` that suit this posterior better than the policy's. They hold for the
    # first run and its first extension; a fit that is still short does without.
    shortcuts: Mapping[str, float] = field(default_factory=dict)
    # For a posterior that the inverse metric makes nearly standard normal: the first run's draws
    # each end a trajectory of this length. About a quarter turn, π/2, gives independent draws, in
    # under half of the steps that NUTS spends on finding where to stop.
    trajectory: float | None = None
    dense_metric: bool = False  # suits a few correlated parameters; it is always learnt
    min_acceptance: float = 0.0  # a floor under the policy's target, for a curved posterior
    # Significant figures in Stan's output. An extension restarts from a written draw, so
    # simplexes, Cholesky factors and sum-to-zero vectors need ten or more.
    digits: int = 12
    name: str = ""  # in progress messages; the program's name if empty

    @property
    def title(self) -> str:
        return self.name or self.program.main.removesuffix(".stan")

    def seed(self, settings: Sampler) -> int:
        """A hash of the data, the program and the settings."""
        digest = hashlib.sha256((self.program.digest() + settings.model_dump_json()).encode())
        for name in sorted(self.data):
            digest.update(name.encode() + np.asarray(self.data[name], dtype="<f8").tobytes())
        return int.from_bytes(digest.digest()[:8])
