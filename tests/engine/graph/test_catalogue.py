"""The recipes agree with each other."""

import pytest

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.selection import values_of
from rt_platform.expectations.validation import all_rules, fields_shown

ORDER = list(CATALOGUE.recipes)


@pytest.mark.parametrize("recipe", CATALOGUE.recipes.values(), ids=ORDER)
def test_a_recipe_reads_only_what_is_declared_before_it(recipe):
    assert recipe.tables[0].name == recipe.name
    assert {table.asset for table in recipe.tables} == {recipe.name}
    assert set(values_of(Policy(), recipe.policy)) == set(recipe.policy)
    for read in recipe.reads:
        table = CATALOGUE.tables[read.table]
        assert read.earlier or ORDER.index(read.asset) < ORDER.index(recipe.name)
        assert set(read.columns) <= {*table.column_names, *CATALOGUE.partition_columns(table)}


@pytest.mark.parametrize("table", CATALOGUE.tables.values(), ids=list(CATALOGUE.tables))
def test_a_table_names_real_columns_in_its_key_and_lineage(table):
    assert len(set(table.column_names)) == len(table.columns)
    assert set(table.key) <= set(table.column_names)
    assert not (table.kept_when_rejected and "student_id" in table.column_names)
    for column in table.columns:
        for source, name in column.derived_from:
            origin = CATALOGUE.tables[source]
            assert name in (*origin.column_names, *CATALOGUE.partition_columns(origin))


def test_every_rule_guards_a_real_asset_and_quotes_no_id():
    for rule in all_rules():
        assert set(rule.assets) <= set(ORDER), rule.name
        assert "student_id" not in fields_shown(rule), rule.name
