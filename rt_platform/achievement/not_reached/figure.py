"""The study's figure: each respondent's bias against their speed."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import gaussian_kde

from rt_platform.achievement.not_reached.design import Condition

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE = "#0072B2", "#D55E00"


def draw_bias_against_speed(
    condition: Condition, bias: dict[str, np.ndarray], replications: int, path: Path
) -> None:
    """A panel for each method: non-compliers as points with contours, compliers as a box."""
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    panels = figure.subplots(1, len(bias), sharex=True, sharey=True)
    for axes, (method, of_method) in zip(panels, bias.items(), strict=True):
        axes.axhline(0, color="0.4", linewidth=0.8)
        _draw_non_compliers(
            axes, condition.speed[~condition.complier], of_method[~condition.complier]
        )
        _draw_compliers(axes, condition.speed[condition.complier][0], of_method[condition.complier])
        axes.set(title=method.replace("_", " ").capitalize(), xlabel="Speed τ (higher is faster)")
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Bias: mean estimate − target ability")
    figure.legend(
        *panels[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=2,
        markerscale=3,
        frameon=False,
    )
    figure.suptitle(
        f"Simulated data: τ_LB = {condition.tau_lb}, γ = {condition.gamma}, speed unrelated to "
        f"target ability, {replications} replications"
    )
    figure.savefig(path, dpi=110)


def _draw_non_compliers(axes: Axes, speed: np.ndarray, bias: np.ndarray) -> None:
    axes.scatter(speed, bias, s=4, color=BLUE, alpha=0.35, linewidths=0, label="Non-compliers")
    grid = np.meshgrid(*(np.linspace(values.min(), values.max(), 50) for values in (speed, bias)))
    density = gaussian_kde([speed, bias])([axis.ravel() for axis in grid])
    axes.contour(*grid, density.reshape(grid[0].shape), levels=4, colors="black", linewidths=0.6)


def _draw_compliers(axes: Axes, target_speed: float, bias: np.ndarray) -> None:
    axes.boxplot(
        bias,
        positions=[target_speed],
        widths=0.04,
        manage_ticks=False,
        patch_artist=True,
        boxprops={"facecolor": ORANGE},
        medianprops={"color": "black"},
        flierprops={"markersize": 2},
        label="Compliers, at the target speed",
    )
