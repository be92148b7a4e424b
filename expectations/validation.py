"""Judges a build's result by its asset's rules and declarations."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from string import Formatter

import pandas as pd

from rt_platform import expectations
from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.policy.layouts import ITEM_COLUMNS
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.partition import Partition
from rt_platform.base.schema.result import Result
from rt_platform.base.store.receipt import Check
from rt_platform.engine.graph.recipe import Recipe
from rt_platform.expectations.declared import declaration_faults
from rt_platform.expectations.engine import ROWS_SHOWN, judge
from rt_platform.expectations.own_suites import OWN_SUITE, own_suite_check
from rt_platform.expectations.remembering import Judge
from rt_platform.expectations.rule import Rule

DECLARED_SCHEMA = "declared_schema"


@cache
def all_rules() -> tuple[Rule, ...]:
    names = [module.name for module in iter_modules(expectations.__path__)]
    modules = [import_module(f"{expectations.__name__}.{name}") for name in names]
    return tuple(rule for module in modules for rule in getattr(module, "RULES", ()))


def rules_for(recipe: Recipe) -> list[Rule]:
    return [rule for rule in all_rules() if recipe.name in rule.assets]


def checks_of(recipe: Recipe) -> list[tuple[str, str, bool]]:
    """The name and description of each check that `validate` can give, and whether it blocks."""
    return [
        *((rule.name, rule.description, rule.blocking) for rule in rules_for(recipe)),
        (DECLARED_SCHEMA, "Its tables have their declared keys, ranges and required values.", True),
        (OWN_SUITE, "Its tables meet any suites of yours, in the workspace's expectations/.", True),
    ]


def validate(
    recipe: Recipe,
    result: Result,
    policy: Policy,
    own_suites: Mapping[str, SourceFile] | None = None,
    partition: Partition | None = None,
) -> list[Check]:
    """Every rule's check; then, if no blocking rule failed, the declarations' and the user's.

    A build that a rule rejects may leave out tables, and the frames of other rules.
    """
    checks = rule_checks(recipe.name, result, policy, judge)
    if any(check.blocks for check in checks):
        return checks
    if unjudged := {rule.frame.format(asset=recipe.name) for rule in rules_for(recipe)} - {
        *result.tables,
        *result.evidence,
    }:
        raise RuntimeError(f"{recipe.name} gave its rules no frame named {sorted(unjudged)}")
    own = own_suite_check(recipe, result, own_suites or {}, partition)
    return [*checks, _schema_check(recipe, result), own]


def rule_checks(asset: str, result: Result, policy: Policy, by: Judge) -> list[Check]:
    """The check of each of an asset's rules whose frame the result has."""
    frames = {**result.tables, **result.evidence}
    rules = [(rule, rule.frame.format(asset=asset)) for rule in all_rules() if asset in rule.assets]
    return [_check(rule, frames[name], policy, by) for rule, name in rules if name in frames]


def _check(rule: Rule, frame: pd.DataFrame, policy: Policy, by: Judge) -> Check:
    judgements = by(frame, rule.under(policy))
    if all(judgement.passed for judgement in judgements):
        return Check(name=rule.name, passed=True, blocking=rule.blocking)
    n_failed = sum(judgement.n_failed or 0 for judgement in judgements)
    rows = sorted({row for judgement in judgements for row in judgement.first_rows})[:ROWS_SHOWN]
    problems = [_problem(rule, frame, row, policy) for row in rows]
    if n_failed > len(rows) == ROWS_SHOWN:
        problems.append(f"... and {n_failed - len(rows):,} more.")
    messages = (*dict.fromkeys(problems), rule.remedy)
    return Check(
        name=rule.name, passed=False, blocking=rule.blocking, n_failed=n_failed, messages=messages
    )


def fields_shown(rule: Rule) -> set[str]:
    """The frame's columns that a rule's message quotes."""
    return {field for _, field, _, _ in Formatter().parse(rule.problem) if field}


def _problem(rule: Rule, frame: pd.DataFrame, row: int, policy: Policy) -> str:
    fields = {
        name: frame[name].iloc[row]
        for name in fields_shown(rule) - {"student_id"}
        if name in frame.columns
    }
    column = fields.get("column", rule.column)
    fields["column"] = f"{column}{_as_delivered(rule, column, frame.iloc[row], policy)}"
    return rule.problem.format_map(fields)


def _as_delivered(rule: Rule, column: str, row: pd.Series, policy: Policy) -> str:
    """How to find one of our columns in the export: by its header, or in a wide file its item."""
    if pd.notna(letters := row.get("source_column")) and column in (
        "probe",
        "item_id",
        *ITEM_COLUMNS,
    ):
        return f" (of the item whose score is in column {letters})"
    table = getattr(policy, rule.layout) if rule.layout else None
    mapped = [each.columns.get(column, []) for each in [table, *table.layouts]] if table else []
    headers = [h for each in mapped for h in ([each] if isinstance(each, str) else each)]
    quoted = " or ".join(f'"{header}"' for header in dict.fromkeys(headers))
    return f" (headed {quoted})" if quoted else ""


def _schema_check(recipe: Recipe, result: Result) -> Check:
    frames = {table: result.conformed(table) for table in recipe.tables}
    faults = tuple(declaration_faults(frames))
    return Check(name=DECLARED_SCHEMA, passed=not faults, n_failed=len(faults), messages=faults)
