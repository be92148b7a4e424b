import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

from rt_platform.achievement.not_reached.design import TARGET_ABILITY
from rt_platform.achievement.not_reached.study import outcome_measures, run_study
from rt_platform.errors import PlatformError

# An independent run of the design. For each condition: the correlation of speed and effective
# ability, then the non-compliers' bias under ignorable, latent regression and imputation.
INDEPENDENT_RUN = np.array(
    [
        [-0.48, 0.352, 0.397, 0.061],
        [-0.03, 0.461, 0.466, 0.166],
        [-0.26, 0.194, 0.222, -0.064],
        [0.28, 0.245, 0.207, 0.006],
        [-0.28, 0.217, 0.238, 0.083],
        [0.25, 0.266, 0.241, 0.150],
        [-0.14, 0.111, 0.123, -0.012],
        [0.39, 0.152, 0.116, 0.052],
    ]
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    assert set(run_study(2, folder, seed=1)) == set(folder.iterdir())
    return folder


def test_monte_carlo_gives_the_papers_four_speeds(folder):
    speeds = pd.read_csv(folder / "speeds.csv").iloc[0].tolist()
    assert speeds == pytest.approx([-1.287, -1.353, -1.781, -1.534], abs=0.005)


def test_the_conditions_are_the_papers(folder):
    conditions = pd.read_csv(folder / "conditions.csv")
    assert conditions["cor_speed_ability"].tolist() == pytest.approx(
        INDEPENDENT_RUN[:, 0], abs=0.03
    )
    assert conditions["not_reached_share"].tolist() == pytest.approx(
        [0.1] * 4 + [0.05] * 4, abs=0.005
    )


def test_the_biases_match_an_independent_run(folder):
    bias = pd.read_csv(folder / "results.csv")["bias_non_compliers"].to_numpy().reshape(8, 3)
    assert bias == pytest.approx(INDEPENDENT_RUN[:, 1:], abs=0.03)


def test_the_figure_is_a_drawn_image(folder):
    assert imread(folder / "bias-against-speed.png").std() > 0.05


def test_absolute_bias_is_taken_after_averaging_over_replications():
    complier = np.arange(5000) < 2500
    bias = np.where(complier, -0.1, np.resize([0.5, -0.3], 5000))
    measures = outcome_measures(TARGET_ABILITY + bias + np.array([[1], [-1]]), complier)
    assert list(measures.values())[:4] == pytest.approx([0.1, -0.1, 0.4, 0.1])


def test_a_study_of_no_replications_is_refused(tmp_path):
    with pytest.raises(PlatformError, match="at least one"):
        run_study(0, tmp_path)
