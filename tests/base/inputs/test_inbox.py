import os

import pytest

from rt_platform.base.inputs.inbox import Inbox
from support.contract import export
from support.terms import one_term
from support.workspaces import Site


@pytest.mark.parametrize("link", ["2025-T3/gone.csv", "2025-T3"])
def test_a_link_to_nothing_blocks_its_own_term_alone(tmp_path, link):
    site = Site.empty(tmp_path / "site")
    site.deliver("responses/2025-T4/a.csv", export())
    path = site.root / "inbox/responses" / link
    path.parent.mkdir(exist_ok=True)
    path.symlink_to(tmp_path / "nothing")
    status = site.status()
    assert status["responses", "2025-T4"]["status"] == "missing"
    assert status["responses", "2025-T3"]["status"] == "blocked"
    assert f"{link}: it is a link to something" in status["responses", "2025-T3"]["reason"]
    assert site.workspace.inbox.last_change("2025") > 0


def test_a_name_that_is_not_utf8_is_spelt_out(tmp_path):
    for folder in (tmp_path, tmp_path / "pat" / "2025"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / os.fsdecode(b"caf\xe9.csv")).touch()
    (file,) = Inbox(tmp_path).files("pat", "2025")
    assert (file.name, file.path.exists()) == (r"2025/caf\xe9.csv", True)
    assert Inbox(tmp_path).misplaced()[0].startswith(r"inbox/caf\xe9.csv is not read")


@pytest.mark.long
def test_a_workspace_works_wherever_it_lies(tmp_path):
    site = one_term(tmp_path / "Term 3, 100%20 sure? é")
    site.run("fit_t1b")
    assert (site.root / "store/dagster/history/runs.db").exists()
    assert [path.name for path in tmp_path.iterdir()] == [site.root.name]
