"""Judges a build's result by its asset's rules and declarations."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from itertools import islice
from pkgutil import iter_modules
from string import Formatter

import pandas as pd

from rt_platform import expectations
from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.result import Result
from rt_platform.base.store.receipt import Check
from rt_platform.engine.graph.recipe import Recipe
from rt_platform.expectations.declared import declaration_faults
from rt_platform.expectations.engine import ROWS_SHOWN, Verdict, judge
from rt_platform.expectations.rule import Expect, Rule

DECLARED_SCHEMA = "declared_schema"


@cache
def all_rules() -> tuple[Rule, ...]:
    names = [module.name for module in iter_modules(expectations.__path__)]
    modules = [import_module(f"{expectations.__name__}.{name}") for name in names]
    return tuple(rule for module in modules for rule in getattr(module, "RULES", ()))


def rules_for(recipe: Recipe) -> list[Rule]:
    return [rule for rule in all_rules() if recipe.name in rule.assets]


def validate(
    recipe: Recipe,
    result: Result,
    policy: Policy,
    own_suites: Mapping[str, SourceFile] | None = None,
) -> list[Check]:
    """Every rule's check, then the declarations' check if no blocking rule failed.

    A build that a rule rejects may leave out tables, and the frames of other rules.
    """
    frames = {**result.tables, **result.evidence}
    by_frame: dict[str, list[Rule]] = {}
    for rule in rules_for(recipe):
        by_frame.setdefault(rule.frame.format(asset=recipe.name), []).append(rule)
    checks = [
        check
        for name, rules in by_frame.items()
        if name in frames
        for check in _apply(rules, frames[name], policy)
    ]
    if any(check.blocking and not check.passed for check in checks):
        return checks
    if unjudged := by_frame.keys() - frames.keys():
        raise RuntimeError(f"{recipe.name} gave its rules no frame named {sorted(unjudged)}")
    return [*checks, _schema_check(recipe, result)]


def _expectations(rule: Rule, policy: Policy) -> Sequence[Expect]:
    declared = rule.expectations
    return [declared] if isinstance(declared, Expect) else declared(policy)


def _apply(rules: list[Rule], frame: pd.DataFrame, policy: Policy) -> list[Check]:
    suites = [_expectations(rule, policy) for rule in rules]
    verdicts = iter(judge(frame, [expectation for suite in suites for expectation in suite]))
    return [
        _check(rule, list(islice(verdicts, len(suite))), frame, policy)
        for rule, suite in zip(rules, suites, strict=True)
    ]


def _check(rule: Rule, verdicts: list[Verdict], frame: pd.DataFrame, policy: Policy) -> Check:
    n_failed = sum(verdict.n_failed for verdict in verdicts)
    if not n_failed:
        return Check(name=rule.name, passed=True, blocking=rule.blocking)
    rows = sorted({row for verdict in verdicts for row in verdict.first_rows})[:ROWS_SHOWN]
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
    header = getattr(policy, rule.layout).columns.get(column) if rule.layout else None
    fields["column"] = f'{column} (headed "{header}")' if header else column
    return rule.problem.format_map(fields)


def _schema_check(recipe: Recipe, result: Result) -> Check:
    frames = {table: result.conformed(table) for table in recipe.tables}
    faults = tuple(declaration_faults(frames))
    return Check(name=DECLARED_SCHEMA, passed=not faults, n_failed=len(faults), messages=faults)
