"""Writes closed-year-COMMIT.tar.xz, of simulated children, with a checkout of that commit:

    PYTHONPATH=CHECKOUT/tests CHECKOUT/.venv/bin/python write_closed_year.py COMMIT

2024 is closed, with every model blocked by its gate, and has a late file. 2025-T1 was built and is
now blocked by a bad file. issued/ has that release's own exports, and its `status`.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from support.terms import export, with_cell
from support.workspaces import Site

EXPORTED = ("responses", "late_responses", "score_m0", "live_bands", "live_bands.cuts")

with tempfile.TemporaryDirectory() as folder:
    root = Path(folder)
    site = Site.empty(root, {"sampler": {"draws": 10, "max_attempts": 1}})
    site.deliver("responses/2024-T3/north.csv", export())
    site.run(expect=1)
    assert site.command("close", "2024").exit_code == 0
    site.deliver("responses/2024-T3/late.csv", export(range(50, 55)))
    site.deliver("responses/2025-T1/north.csv", export(seed=1))
    site.run("live_bands", "late_bands")
    site.deliver("responses/2025-T1/north.csv", with_cell(export(seed=1), 0, "score", 9))
    site.run("live_bands", expect=1)
    for table in EXPORTED:
        out = root / f"issued/{table}.csv"
        assert site.command("export", table, "--stale-ok", "--out", out).exit_code == 0
    (root / "issued/status.json").write_text(site.command("status", "--json").stdout)
    for working in ("store/locks", "store/dagster", "reports"):
        shutil.rmtree(root / working)
    shutil.make_archive(str(Path(__file__).with_name(f"closed-year-{sys.argv[1]}")), "xztar", root)
