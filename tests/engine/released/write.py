"""Writes workspace.tar.xz, of simulated children, with a checkout of commit 16c6467:

    PYTHONPATH=CHECKOUT/tests CHECKOUT/.venv/bin/python write.py

The workspace has a closed and archived term, an open one, a frozen calibration, a withdrawal
whose list is gone and one whose list is not. issued/ has that release's own exports.
"""

import shutil
import tempfile
from pathlib import Path

from rt_platform.expectations.validation import validate
from rt_platform.graph import catalogue
from rt_platform.graph.building import bring_up_to_date
from rt_platform.graph.periods import Periods
from support.terms import child, export
from support.workspaces import Site

FITS = ("item_p05_thresholds", "fit_t1b")
EXPORTED = ("responses", "clean_rt_rows.excluded", "live_bands", "live_bands.cuts", *FITS)
RECIPES = catalogue.recipes()
for name, recipe in list(RECIPES.items()):  # one small fit stands for all
    if recipe.scope != "term" and name not in FITS:
        del RECIPES[name]


def run(workspace):
    for recipe in RECIPES.values():
        for partition in Periods(workspace).partitions(recipe.scope):
            bring_up_to_date(workspace, recipe, partition, validate, "released")


with tempfile.TemporaryDirectory() as folder:
    root = Path(folder)
    site = Site.empty(root)
    site.deliver("responses/2025-T3/north.csv", export())
    site.deliver("responses/2025-T4/north.csv", export(seed=4))
    run(site.workspace)
    assert site.command("close", "2025-T3").exit_code == 0
    assert site.command("freeze", "2025", "spring").exit_code == 0
    site.set_policy({"calibration": {"frozen": {"2025": "spring"}}})
    shutil.rmtree(root / "inbox/responses/2025-T3")
    gone = site.deliver("withdrawn/first.csv", f"student_id\n{child(7)}\n")
    site.deliver("withdrawn/second.csv", f"student_id\n{child(8)}\n")
    run(site.workspace)
    gone.unlink()
    run(site.workspace)
    for table in [*EXPORTED, "fit_t1b.persons"]:
        assert site.command("export", table, "--out", root / f"issued/{table}.csv").exit_code == 0
    shutil.rmtree(root / "store/locks")
    shutil.make_archive(str(Path(__file__).with_name("workspace")), "xztar", root)
