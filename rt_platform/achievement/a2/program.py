"""A2's Stan program."""

from rt_platform.sampling.program import Program

PROGRAM = Program(
    "a2.stan",
    includes=("functions/a2_marginal.stan", "kernel/simd.hpp"),
    header="functions/a2_marginal.hpp",
)
