"""Growth into the next year level, through the engine and with no sampler."""

from dataclasses import replace

from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.recipe import Read
from support.direct import Direct, catalogue_of
from support.terms import export


def test_a_step_into_the_next_year_level_says_what_it_lacks(tmp_path):
    never = (Read("responses", when=lambda *_: False),)
    recipes = catalogue_of("growth").recipes.values()
    catalogue = Catalogue(*(replace(r, reads=never) if r.name == "fit_a2" else r for r in recipes))
    site = Direct(Direct.empty(tmp_path).root, catalogue)
    for seed, term in enumerate(["2025-T3", "2025-T4", "2026-T1"]):
        level = "year1" if term.startswith("2026") else "foundation"
        site.deliver(f"responses/{term}/a.csv", export(year_level=level, seed=seed))
    site.settle()
    (step,) = site.table("growth", "2026").itertuples()
    assert (step.previous_term, step.n_followed) == ("2025-T4", 40)
    assert step.note.startswith("A2 is blocked or absent")

    site.deliver("responses/2025-T4/b.csv", "")
    site.settle()

    assert site.table("growth", "2026")["note"].item().startswith("2025-T4 is blocked")
    assert site.table("growth.moves", "2026").empty
