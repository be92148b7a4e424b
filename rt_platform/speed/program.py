"""The Stan program behind every speed and joint model."""

from rt_platform.sampling.program import Program

PROGRAM = Program(
    "speed.stan",
    includes=(
        "functions/fused_persons.stan",
        "kernel/responses.hpp",
        "kernel/shaped.hpp",
        "kernel/simd.hpp",
        "kernel/whitening.hpp",
    ),
    header="kernel/persons.hpp",
)
