import subprocess
import sys

import pytest

from rt_platform.api import fit_model, open_workspace
from rt_platform.errors import InputError, NotCurrentError, PlatformError
from rt_platform.sampling.arviz_import import import_arviz
from support.terms import export, with_cell


def frame():
    return export()[["student_id", "item_id", "score", "rt"]].rename(columns={"rt": "rt_sec"})


def test_a_stored_fit_opens_in_arviz_and_agrees_with_its_table(small_site):
    results = open_workspace(small_site.root)

    az = import_arviz()
    summary = az.summary(results.fit("fit_t1b", "2025.year1"), var_names=["beta0"], round_to=6)

    table = results.table("fit_t1b", "2025.year1").set_index("parameter")
    assert summary.loc["beta0", "mean"] == pytest.approx(table.loc["beta0", "mean"], abs=1e-5)
    with pytest.raises(PlatformError, match="Name one partition"):
        results.fit("fit_t1b")


def test_an_open_workspace_notices_a_later_delivery(small_site):
    results = open_workspace(small_site.root)
    small_site.deliver("responses/2025-T3/north.csv", export(seed=1))

    with pytest.raises(NotCurrentError):
        results.table("live_bands")
    assert len(results.table("live_bands", stale_ok=True)) == 80


def test_a_frame_gives_the_fit_that_the_platform_gives(small_site):
    results = open_workspace(small_site.root)

    fitted = fit_model("t1b", results.table("clean_rt_rows", "2025.foundation"))

    stored = results.table("fit_t1b", "2025.foundation").set_index("parameter")["mean"]
    assert fitted.summary.set_index("parameter")["mean"].to_dict() == stored.to_dict()


def test_four_columns_are_enough_for_a_joint_model():
    assert "gamma_rapid" in set(fit_model("j2b", frame()).summary["parameter"])


@pytest.mark.parametrize(
    ("column", "value", "fault"),
    [
        ("rt_sec", 0, "positive"),
        ("rt_sec", 2.5, "exact"),
        ("score", 2, "score"),
        ("student_id", None, "blank"),
        ("item_id", "q1", "repeat"),
    ],
)
def test_a_row_that_would_mislead_the_fit_is_refused(column, value, fault):
    with pytest.raises(InputError, match=f"position 3 has .*{fault}"):
        fit_model("j1", with_cell(frame(), 3, column, value))


def test_the_api_imports_neither_dagster_nor_gx():
    code = (
        "import sys, rt_platform.api as a; a.CATALOGUE.declaration('profiles'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    assert not {"dagster", "great_expectations"} & set(loaded)
