"""A list withdraws the child that it names, and no other."""

import pytest
from pandas.testing import assert_frame_equal

from rt_platform.errors import ConsentError
from support.direct import NORTH, Direct, damage, without
from support.terms import ID_MARK, child, export

LATER = "responses/2025-T4/north.csv"


def numbered(rows, *, padded=True):
    """Ids as 0007, or as a spreadsheet saves them."""
    ids = rows["student_id"].str.removeprefix(ID_MARK)
    return rows.assign(student_id=ids if padded else ids.astype(int))


def test_a_withdrawal_outlasts_its_list_and_one_copy_of_the_register(site):
    listing = site.withdraw(child(7))
    site.settle()
    listing.unlink()
    damage(site.root / "store/withdrawn.json")
    site.deliver(LATER, export(seed=4))

    assert site.settle() == []

    assert site.holds(child(7)) == []
    assert site.command("verify").exit_code == 0


def test_with_no_readable_register_no_answer_holds_ids(site):
    site.close("2025-T3")
    site.withdraw(child(7))
    site.settle()
    for copy in site.root.glob("*/withdrawn.json"):
        damage(copy)

    assert "withdrawn.json is damaged" in site.command("export", "live_bands").stderr


def test_a_row_that_matches_no_child_is_reported_until_one_does(site):
    site.withdraw(child(7), child(77))

    for _ in range(2):
        site.settle()
        warnings = site.command("status").stderr
        assert "withdrawn/list.csv, row 3" in warnings
        assert "row 2" not in warnings
        assert ID_MARK not in warnings

    site.deliver(LATER, export(range(70, 80)))
    site.settle()
    assert site.command("status").stderr == ""
    assert site.holds(child(77)) == []


@pytest.mark.parametrize("corrected", [True, False])
def test_a_corrected_slip_binds_nobody_and_a_list_that_is_filed_away_still_does(site, corrected):
    listing = site.withdraw(child(77))
    site.settle()
    site.withdraw(child(7)) if corrected else listing.unlink()
    site.deliver(LATER, export(range(70, 80)))

    site.settle()

    assert (child(77) in site.children()) == corrected


@pytest.mark.parametrize("built_first", [True, False])
def test_a_near_miss_is_an_error_and_is_not_registered(tmp_path, built_first):
    site = Direct.empty(tmp_path)
    site.deliver(NORTH, numbered(export()))
    if built_first:
        site.settle()
    listing = site.withdraw("7")

    if built_first:
        for refused in (site.settle, lambda: site.children(stale_ok=True)):
            with pytest.raises(ConsentError, match=r"withdrawn/list\.csv, row 2"):
                refused()
    else:
        assert "withdrawn/list.csv, row 2" in site.settle()[0]

    listing.unlink()
    site.deliver(LATER, numbered(export(range(7, 8)), padded=False))
    assert site.settle() == []
    assert {"7", "0007"} <= site.children()


@pytest.mark.parametrize("keep_list", [True, False])
def test_an_export_that_lost_its_zeros_does_not_bring_the_child_back(tmp_path, keep_list):
    site = Direct.of_one_term(tmp_path, numbered(export()))
    listing = site.withdraw("0007")
    site.settle()
    if not keep_list:
        listing.unlink()
    site.deliver(LATER, numbered(export(), padded=False))

    (blocked,) = site.settle()

    assert "2025-T4/north.csv, row 58, column student_id: a withdrawn child" in blocked
    assert "not the withdrawn one" in site.command("reinstate", "7").stdout
    assert site.settle() == []
    assert "7" in site.children()
    assert "0007" not in site.children()


def test_two_like_ids_in_one_term_are_two_children(tmp_path):
    site = Direct.of_one_term(tmp_path, numbered(export()).replace({"0008": "7"}))
    site.withdraw("7")

    assert site.settle() == []

    assert len(site.children()) == 39
    assert "0007" in site.children()


@pytest.mark.parametrize("closed", [True, False])
def test_a_reinstated_child_gets_their_band_back_and_moves_nobody(site, closed):
    issued = site.table("live_bands")
    if closed:
        site.close("2025-T3")
    listing = site.withdraw(child(7), child(8))
    site.settle()
    assert "list.csv, row 2" in site.command("reinstate", child(7)).stderr
    listing.unlink()

    assert site.command("reinstate", child(7)).exit_code == 0
    assert site.command("reinstate", child(8)).exit_code == 0
    assert site.settle() == []

    assert_frame_equal(without(site.table("live_bands").sort_values("student_id")), issued)
    assert site.actions() == ["closed"] * closed + ["erased", "reinstated", "reinstated"]
    assert ID_MARK not in str(site.workspace.store.trail())
    refused = site.command("reinstate", child(7))
    assert refused.exit_code == 1
    assert ID_MARK not in refused.output
