"""The table of speed and joint models. Each entry becomes an asset, `fit_NAME`."""

from dataclasses import dataclass

THETA = "theta"
POOLED = "pooled"
RESIDUAL_FLAG = "rapid_j3"
SHAPE_PARAMETERS = ("skew", "tail_weight", "spread_slope")


@dataclass(frozen=True)
class Model:
    """One model. All share a Stan program and differ in the data that it is given."""

    name: str
    description: str
    joint: bool  # models accuracy too, with θ and the speeds correlated
    by_family: bool  # a speed and a residual SD for each family, not one pooled
    flag: str | None = None  # the rapid flag in the accuracy model: a column of the rows
    shaped: bool = False  # the residual of log time has SHAPE_PARAMETERS, and so is not normal

    @property
    def asset(self) -> str:
        return f"fit_{self.name}"


MODELS = {
    model.name: model
    for model in (
        Model("t1b", "One pooled speed", joint=False, by_family=False),
        Model("t1c", "An independent speed for each family", joint=False, by_family=True),
        Model("j0", "Achievement and one pooled speed", joint=True, by_family=False),
        Model("j1", "Achievement and a speed for each family", joint=True, by_family=True),
        Model("j2a", "J1 with the legacy rapid flag", True, True, flag="rapid_j2a"),
        Model("j2b", "J1 with the item and family rapid flag", True, True, flag="rapid_j2b"),
        Model("j3", "J1 with a flag on T1c's residual log time", True, True, flag=RESIDUAL_FLAG),
        Model(
            "j4", "J2b with skewed, heavy-tailed log times", True, True, "rapid_j2b", shaped=True
        ),
    )
}
