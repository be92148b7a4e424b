import pytest

from rt_platform.models import MODELS
from rt_platform.scoring.persons import score_persons
from rt_platform.simulation.speed import Design, Population, simulate
from rt_platform.speed.fitting import fit_model


@pytest.mark.parametrize(
    "name",
    [name if name == "j2b" else pytest.param(name, marks=pytest.mark.long) for name in MODELS],
)
def test_the_scorer_agrees_with_the_full_fit(name):
    design = Design(persons=200, first_family_share=0.7, cap_sec=15)
    rows = simulate(6, design, Population(gamma_rapid=-1.04)).rows
    rows, model = rows.assign(rapid_j3=rows["rapid_j2b"]), MODELS[name]
    fitted = fit_model(model, rows)

    scored = score_persons(fitted.calibration, rows.assign(rapid=rows.get(model.flag, False)))

    both = scored.merge(fitted.persons, on=["student_id", "term", "trait", "n_rows"])
    assert len(both) == len(fitted.persons)
    for _, trait in both.groupby("trait"):
        assert trait["mean_x"].corr(trait["mean_y"]) > 0.995
        # The fit's own SDs carry a Monte Carlo error of about 2%.
        ratio = trait["sd_x"] / trait["sd_y"]
        assert ratio.mean() == pytest.approx(1, abs=0.02)
        assert ratio.between(0.95, 1.05).mean() > 0.9
