"""Planted ids reach neither the terminal, nor Dagster's databases, nor the webhook."""

import json

from support import webhook
from support.terms import ID_MARK, child, export, files_that_mention, with_cell


def test_no_id_leaks_from_good_or_bad_deliveries(small_site):
    rows = export()
    shifted = rows.copy()
    for column in rows.columns[2:]:
        shifted = with_cell(shifted, 4, column, child(4))
    deliveries = {
        "2025-T1": shifted,
        "2025-T2": rows.to_csv(index=False, header=False),
        "2025-T4": with_cell(export(seed=4), 0, "rt", child(0)),
        "2026-T1": rows.to_csv(index=False) + f'"{child(1)},unclosed\n',
        "2026-T3": with_cell(with_cell(rows, 1, "item_id", "q1"), 2, "year_level", "year1"),
    }
    for term, content in deliveries.items():
        small_site.deliver(f"responses/{term}/north.csv", content)
    small_site.deliver(
        "ratings/2025/r.csv",
        f"student_id,school_id,year_level,rating\n{child(2)},north,F,{child(2)}\n",
    )
    small_site.deliver("withdrawn/list.csv", f"student_id\n{child(9)}\n")

    with webhook.listening() as (url, notices):
        small_site.change_policy("calendar.webhook", url)
        result = small_site.run("fit_t1b", "teacher_ratings", expect=1)

    assert {json.loads(notice)["partition"] for notice in notices} == {*deliveries, "2025"}
    said = [result.output, small_site.command("status").output, *notices]
    said += [path.read_text() for path in small_site.root.glob("store/**/*.json")]
    assert not [text for text in said if ID_MARK in text]
    assert files_that_mention(small_site.root / "store/dagster", "column rt")
    assert files_that_mention(small_site.root / "store/dagster", ID_MARK) == []
