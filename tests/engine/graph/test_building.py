"""What happens around a build, whatever the build does."""

from dataclasses import replace

import pytest

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.engine.graph.building import BuildCrashed, bring_up_to_date
from rt_platform.engine.graph.periods import term_partition
from rt_platform.expectations.validation import validate
from support.direct import NORTH
from support.terms import ID_MARK, export, files_that_mention, one_term


def build_with(site, build):
    recipe = replace(CATALOGUE.recipes["responses"], build=build)
    return bring_up_to_date(
        site.workspace, CATALOGUE, recipe, term_partition("2025-T3"), validate, "a-run"
    )


def test_a_crash_that_quotes_an_id_is_reported_without_it_and_tried_again(tmp_path):
    site = one_term(tmp_path)

    def crash(inputs):
        raise KeyError(f"{ID_MARK}0001")

    with pytest.raises(BuildCrashed, match="KeyError") as raised:
        build_with(site, crash)

    assert ID_MARK not in str(raised.value)
    assert raised.value.__context__ is None
    assert files_that_mention(site.root / "store", ID_MARK) == []
    assert site.status()["responses", "2025-T3"]["status"] == "blocked"
    site.run("responses")


def test_a_result_is_dropped_if_its_file_changed_while_it_was_built(tmp_path):
    site = one_term(tmp_path)

    def overtaken(inputs):
        site.deliver("responses/2025-T3/north.csv", export(seed=2))
        return CATALOGUE.recipes["responses"].build(inputs)

    assert build_with(site, overtaken).status == "missing"
    assert site.versions() == set()


def test_a_file_swapped_and_swapped_back_is_not_published_under_the_wrong_hash(site):
    def swapped(inputs):
        site.deliver(NORTH, export(seed=2))
        result = CATALOGUE.recipes["responses"].build(inputs)
        site.deliver(NORTH, export(seed=1))
        return result

    site.deliver(NORTH, export(seed=1))

    assert build_with(site, swapped).status == "current"
    assert site.table("responses")["score"].tolist() == export(seed=1)["score"].tolist()


def test_a_build_that_a_delivery_overtook_stands_down_even_if_it_then_crashed(tmp_path):
    site = one_term(tmp_path)

    def overtaken(inputs):
        site.deliver(NORTH, export(seed=2))
        raise KeyError

    assert build_with(site, overtaken).pending


def test_a_build_cannot_read_a_policy_key_that_is_not_in_its_cache_key(tmp_path):
    with pytest.raises(BuildCrashed, match="AttributeError"):
        build_with(one_term(tmp_path), lambda inputs: inputs.policy.responses.rounding)


def test_a_table_that_breaks_its_declaration_is_not_published(tmp_path):
    site = one_term(tmp_path)

    def doubled(inputs):
        result = CATALOGUE.recipes["responses"].build(inputs)
        students = result.tables["responses.students"]
        return replace(result, tables=result.tables | {"responses.students": students.iloc[[0, 0]]})

    state = build_with(site, doubled)

    assert state.status == "blocked"
    assert "responses.students: the key" in state.reason
    assert state.version.receipt.files == {}
