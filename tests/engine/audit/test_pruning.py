from support.terms import export, rebuilt, with_cell

NORTH = "responses/2025-T3/north.csv"


def test_only_versions_that_nothing_rests_on_are_removed(small_site):
    first = small_site.versions()
    small_site.deliver(NORTH, export(seed=1))
    small_site.build("live_bands")
    second = small_site.versions() - first
    small_site.deliver(NORTH, export(seed=2))
    small_site.build("live_bands")
    everything = small_site.versions()

    assert "Would remove" in small_site.command("prune", "--dry-run").stdout
    assert small_site.versions() == everything
    small_site.command("prune")

    # The first delivery stays: the last good fit rests on it.
    superseded = {version for version in first if version[0] in ("score_m0", "live_bands")}
    assert everything - small_site.versions() == second | superseded
    assert small_site.command("verify").exit_code == 0
    assert rebuilt(small_site, "live_bands") == set()


def test_the_last_good_version_of_a_blocked_term_is_kept(small_site):
    small_site.deliver(NORTH, with_cell(export(), 0, "score", 9))
    small_site.build("live_bands", expect=1)
    before = small_site.versions()

    small_site.command("prune")

    assert small_site.versions() == before
