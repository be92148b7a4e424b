"""No entry of [calibration.frozen] is ignored, and what was not frozen is fitted as usual."""

from dataclasses import replace

import pandas as pd
import pytest

from rt_platform.base.policy.loading import parse_policy
from rt_platform.base.store.pins import PinKind
from rt_platform.engine.graph import pinning
from rt_platform.errors import PolicyError
from rt_platform.speed.program import PROGRAM
from support.direct import CENTRE, NORTH, Direct, catalogue_of
from support.terms import export


def _renamed(inputs):
    return replace(made := CENTRE.build(inputs), tables={"pace": made.tables["centre"]})


PACE = replace(
    CENTRE,
    name="pace",
    tables=(replace(CENTRE.tables[0], name="pace"),),
    build=_renamed,
    program=PROGRAM,
    interprets_time=True,
)


def frozen_as(site, asset):
    return {s.partition.key: s.basis.frozen and s.basis.frozen.name for s in site.states(asset)}


@pytest.mark.parametrize("key", ["2026.foundation", "2026-T1", "late"])
def test_a_key_that_cannot_name_a_cohort_is_refused(key):
    with pytest.raises(PolicyError, match=f'calibration.frozen names "{key}"'):
        parse_policy({"calibration": {"frozen": {key: "spring"}}})


def test_a_closed_period_that_was_pinned_with_such_a_key_still_opens(site):
    pin = site.close("2025")
    stale = pin.policy | {"calibration": {"frozen": {"2026.foundation": "spring"}}}
    site.workspace.store.save_pin(pin.model_copy(update={"policy": stale}))

    assert (site.settle(), len(site.children())) == ([], 40)


def test_a_year_with_no_files_is_named_by_status(site):
    site.freeze()
    site.change_policy("calibration.frozen", {"2025": "spring", "2062": "spring"})

    said = site.command("status").output

    assert 'names "2062"' in said
    assert 'names "2025"' not in said


def test_a_year_level_that_the_calibration_lacks_is_fitted(site):
    site.freeze()
    older = export(range(50, 90)).assign(year_level="year1")
    site.deliver(NORTH, pd.concat([export(), older]))
    site.settle()

    assert frozen_as(site, "centre") == {"2025.foundation": "spring", "2025.year1": None}
    assert len(site.table("centre")) == 2


@pytest.mark.parametrize("built", [False, True], ids=["never built", "left out on request"])
def test_achievement_alone_is_frozen_and_the_speed_models_are_fitted_as_usual(tmp_path, built):
    site = Direct.of_one_term(tmp_path)
    site.catalogue = catalogue_of("score_m0", extra=[CENTRE, PACE])
    if built:
        site.settle()

    pinning.freeze(site.workspace, site.catalogue, "2025", "spring", times=not built)
    site.change_policy("calibration.frozen", {"2025": "spring"})
    site.settle()

    (pin,) = (pin for pin in site.workspace.store.pins() if pin.kind is PinKind.FROZEN)
    assert list(pin.versions) == ["centre/2025.foundation"]
    assert frozen_as(site, "centre") == {"2025.foundation": "spring"}
    assert frozen_as(site, "pace") == {"2025.foundation": None}
    assert len(site.table("pace")) == 1


def test_the_lines_that_freeze_suggests_can_be_pasted_and_include_next_years(site):
    path = site.workspace.policy_path
    lines = site.command("freeze", "2025", "spring").stdout.partition("\n\n")[2]
    path.write_text(lines)
    assert site.workspace.read_policy().calibration.frozen == {"2025": "spring", "2026": "spring"}

    site.settle()
    assert "[calibration.frozen]\n" not in site.command("freeze", "2025", "autumn").stdout
