from dataclasses import replace
from types import SimpleNamespace

import pandas as pd

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.base.schema.frames import to_arrow
from rt_platform.base.schema.table import Column
from rt_platform.engine.graph.loader import load
from rt_platform.engine.graph.periods import term_partition

TABLE = CATALOGUE.tables["responses.students"]
ROWS = pd.DataFrame({"student_id": ["1"], "year_level": ["year1"], "school_id": ["s"]})


def stored(*tables):
    receipt = SimpleNamespace(tables=tables)
    return term_partition("2025-T1"), SimpleNamespace(
        receipt=receipt, read=lambda *_: to_arrow(TABLE, ROWS)
    )


def test_a_column_declared_after_a_version_was_stored_is_blank_in_it():
    later = replace(TABLE, columns=(*TABLE.columns, Column("n", "integer", "")))
    rows = load(CATALOGUE, later, [stored(TABLE.name)])
    assert list(rows) == ["term", "student_id", "year_level", "school_id", "n"]
    assert rows["student_id"].tolist() == ["1"]
    assert rows["n"].isna().all()


def test_a_table_declared_after_a_version_was_stored_has_no_rows_in_it():
    assert load(CATALOGUE, TABLE, [stored()]).empty
