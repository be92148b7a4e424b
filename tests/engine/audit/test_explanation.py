from support.terms import ID_MARK, child, export, with_cell


def test_each_row_of_a_child_is_placed_and_its_exclusion_named(small_site):
    small_site.deliver("responses/2025-T3/north.csv", with_cell(export(), 9, "rt", 0))
    small_site.build("clean_rt_rows", "live_bands")

    text = small_site.command("explain", child(1)).stdout

    rows = [line.split() for line in text.splitlines() if line.startswith("2025-T3/north.csv")]
    assert [(row[1], row[-1]) for row in rows] == [
        (str(number), "zero_rt" if number == 11 else "clean") for number in range(10, 18)
    ]
    assert f"The raw score is {export()['score'][8:16].sum()} from 8" in text
    assert "item_p05_thresholds 2025.foundation is stale" in " ".join(text.split())


def test_every_estimate_and_label_of_a_child_is_there_with_its_rule(finished_site):
    packed = finished_site.export("outcome_pack_b").query("source == source")
    profiles = finished_site.export("profiles").merge(packed[["student_id", "decision"]])
    labelled = profiles.query("profile == 'slow_accurate'").iloc[0]

    text = " ".join(finished_site.command("explain", labelled["student_id"]).stdout.split())

    assert "slow_accurate, by the first rule that applies: slow and high accuracy" in text
    assert labelled["misuse_warning"] in text
    assert f"Pack B: {labelled['decision']}" in text
    for estimate in ("fit_t1c", "fit_j2b", "fit_a2", "imputation"):
        assert estimate in text


def test_an_unknown_id_is_refused_without_being_repeated(small_site):
    result = small_site.command("explain", child(999))

    assert result.exit_code == 1
    assert ID_MARK not in result.output
