"""The first release erased a frozen version for a withdrawal, and left its slot empty."""

from rt_platform.base.store.pins import slot
from rt_platform.engine.graph.building import bring_up_to_date
from support.direct import CENTRE, Direct, catalogue_of
from support.terms import child, export

PLACE = slot("centre", "2025.foundation")


def test_the_next_build_fills_the_slot_and_other_cohorts_wait_for_it(tmp_path):
    site = Direct.of_one_term(tmp_path)
    site.freeze()
    site.change_policy("calibration.frozen", {"2025": "spring", "2026": "spring"})
    store = site.workspace.store
    (pin,) = store.pins()
    store.save_pin(pin.replacing(PLACE, None))
    store.remove(store.folder("centre", "2025.foundation") / pin.versions[PLACE])
    site.withdraw(child(0))
    site.deliver("responses/2026-T3/north.csv", export(range(100, 140), seed=5))
    whole, site.catalogue = site.catalogue, catalogue_of("score_m0")
    site.settle()
    site.catalogue = whole

    own, later = site.resolver.states(["centre"])
    assert own.pending
    assert f"a withdrawal erased {PLACE} of spring" in later.reason

    bring_up_to_date(site.workspace, whole, CENTRE, own.partition, lambda *_: [], "")
    assert site.settle() == []

    mean = site.table("score_m0", "2025")["raw_score"].mean()
    assert site.table("centre")["value"].tolist() == [mean, mean]
    site.deliver("responses/2025-T3/late.csv", export(range(50, 60)))
    site.settle()
    assert site.table("centre")["value"].tolist() == [mean, mean]
