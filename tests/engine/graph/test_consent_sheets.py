"""A sheet that lists every child's consent withdraws only those whom the policy keeps."""

import pytest

from rt_platform.errors import ConsentError

KEEP = '[[withdrawn.layouts]]\nfiles = "consent"\nkeep = { Consent = "no" }\n'


@pytest.mark.parametrize("typo", [f"oops = 1\n{KEEP}", KEEP.replace("keep", "kep"), f"[{KEEP}"])
def test_nobody_with_consent_is_erased_and_the_run_counts_the_rest(site, caplog, typo):
    first, second, stayer = sorted(site.children())[:3]
    sheet = f"student_id,Consent\n{first},no\n{second},No\n{stayer},yes\n"
    site.deliver("withdrawn/consent.csv", sheet)
    site.set_policy(typo)
    with pytest.raises(ConsentError, match=r"until policy\.toml is mended"):
        site.settle()

    site.set_policy(KEEP)
    site.settle()

    assert len(site.children()) == 38
    assert stayer in site.children()
    assert [text for text in caplog.messages if "Withdrew" in text] == ["Withdrew 2 children."]
