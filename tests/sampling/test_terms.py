import pandas as pd

from rt_platform.sampling.terms import changed_probes, linking, on_other_items, term_groups


def sat(*cells):
    return pd.DataFrame(cells, columns=["student_id", "term", "probe", "item_id"])


def test_terms_are_linked_through_a_third_and_not_by_an_id_on_another_probe():
    rows = sat(
        *[("a", "T1", "P", "1"), ("a", "T3", "P", "1"), ("a", "T3", "Q", "1")],
        *[("a", "T4", "Q", "1"), ("a", "T2", "R", "1")],
    )
    assert term_groups(rows) == [["T1", "T3", "T4"], ["T2"]]
    found = linking({"theta": rows, "linked": rows[rows["term"] != "T2"]})
    assert found["n_groups"].tolist() == [2, 1]
    assert found["note"][0].startswith("No item links T1 and T3 and T4 with T2, so theta cannot")
    assert pd.isna(found["note"][1])


def test_only_a_child_who_sat_mostly_other_items_has_a_changed_probe():
    rows = sat(
        *[("half", "T3", "P", item) for item in ("1", "new")],
        *[("most", "T3", "P", item) for item in ("1", "new", "newer")],
        ("most", "T3", "Q", "1"),
    )
    marked = on_other_items(rows, sat(("", "", "P", "1"), ("", "", "Q", "1")))
    assert marked.tolist() == [False, False, True, True, True, False]
    assert changed_probes(rows, marked).to_numpy().tolist() == [["T3", "P", 1], ["T3", "Q", 0]]
