"""What must hold of the fits to the public response data sets."""

# Those delivered, less the unscorable and the zero times.
CLEAN_ROWS = {
    "guessing": 25_344 - 477,
    "licensure": 294_480 - 109,
    "matrices": 11_598 - 152,
    "pisa": 500 * 12,
    "speeded": 2_695,
    "vocabulary": 30_212,
}


def assert_passed_on_every_clean_row(site, asset, name):
    assert site.export(f"{asset}.diagnostics")["status"].tolist() == ["pass"], asset
    speeds = site.export(f"{asset}.persons").query("trait != 'theta'")
    assert speeds["n_rows"].sum() == CLEAN_ROWS[name], asset


def assert_a2_passed_and_follows_accuracy(site):
    assert site.export("fit_a2.diagnostics")["status"].tolist() == ["pass"]
    people = site.export("fit_a2.persons").merge(site.export("live_bands"), on="student_id")
    assert people["mean"].corr(people["reached_accuracy"], method="spearman") > 0.85
