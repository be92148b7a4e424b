"""A closed period serves a later release, whose assets, tables and columns it never had."""

import shutil
from dataclasses import replace

import pytest

from rt_platform.base.schema.columns import STUDENT_ID
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result
from rt_platform.base.schema.table import Column, Table
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.recipe import Read, Recipe
from support.direct import SMALL
from support.terms import child

ADDED = Column("added", "integer", "", nullable=True)
NEW_PART = Table("live_bands.part", "", ("student_id",), (STUDENT_ID,))


def reader(name, read):
    table = Table(name, "", ("student_id",), (STUDENT_ID, ADDED))
    build = lambda inputs: Result({name: inputs.table(read.table).assign(added=1)})  # noqa: E731
    return Recipe(name, "toy", Scope.TERM, "", (table,), build, (read,))


@pytest.fixture(params=["2025-T3", "2025"])
def upgraded(site, request):
    site.close(request.param)
    shutil.rmtree(site.root / "inbox/responses")
    bands = SMALL.recipes["live_bands"]
    wider = replace(bands.tables[0], columns=(*bands.tables[0].columns, ADDED))
    recipes = SMALL.recipes | {
        "live_bands": replace(bands, tables=(wider, *bands.tables[1:], NEW_PART), code_version=99)
    }
    site.catalogue = Catalogue(
        *recipes.values(),
        reader("lists", Read("live_bands", ("student_id", "added"))),
        reader("of_the_part", Read(NEW_PART.name)),
    )
    assert site.settle() == []
    return site


def test_a_later_column_is_blank_and_a_later_table_has_no_rows(upgraded):
    assert upgraded.table("live_bands")["added"].isna().tolist() == [True] * 40
    assert upgraded.table(NEW_PART.name).empty
    assert upgraded.table("of_the_part").empty


def test_a_later_asset_is_built_from_what_was_pinned_and_redacted_with_it(upgraded):
    assert len(upgraded.table("lists")) == 40

    upgraded.withdraw(child(7))
    assert upgraded.settle() == []

    assert len(upgraded.table("lists")) == 39
    assert upgraded.holds(child(7)) == []
