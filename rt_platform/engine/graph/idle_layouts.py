"""Layouts whose `files` matches no delivered file, and not merely because a school is late."""

import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches

from rt_platform.base.inputs.inbox import FOLDERS, WITHDRAWN
from rt_platform.base.inputs.wanted import search
from rt_platform.base.naming.hiding import with_members
from rt_platform.base.schema.partition import YEAR_PATTERN
from rt_platform.engine.graph.periods import ROOT_ASSET
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.errors import DamagedError

_WORD = re.compile(r"(?i)(?<![\\<a-z])[a-z]{4,}(?![a-z_]*>)")  # no escape, nor a group's name
_GAP = re.compile(r"(?:[-_ ]|(?<=[a-z])(?=\d|\\d))(?![\w ]*>|[^[]*\])")


def idle_layouts(resolver: Resolver) -> Iterator[str]:
    """A message for each that nearly matches a file, or that no school is left to deliver for."""
    for kind in FOLDERS:
        layouts = getattr(resolver.periods.policy, kind).layouts
        patterns = {n: each.files for n, each in enumerate(layouts, start=1) if each.files}
        if not patterns:
            continue
        inbox = resolver.workspace.inbox
        periods = [""] if kind == WITHDRAWN else inbox.periods(kind)
        shown = {
            name: hide(name)
            for period in periods
            for path, file, hide in inbox.entries(kind, period)
            for name in with_members(path, file)
        }
        for number, pattern in patterns.items():
            if any(search(pattern, name) for name in shown) or _was_used(resolver, kind, pattern):
                continue
            idle = f"policy.toml, layout {number} of [[{kind}.layouts]]: `files` matches no file"
            awaited = _schools_awaited(resolver) if kind == ROOT_ASSET else None
            if any(search(pattern, school) for school in awaited or ()):
                continue
            free = [n for n in shown if not any(search(other, n) for other in patterns.values())]
            if near := _nearly_matched(pattern, free):
                yield f"{idle}, but nearly matches {shown[near]}. Correct it if it is mistyped."
            elif awaited == set() and not re.search(rf"{YEAR_PATTERN}|T\d", pattern):
                yield f"{idle}, though every school on the roster has delivered. Correct it."


def _nearly_matched(pattern: str, names: list[str]) -> str | None:
    """Spelling and spacing may differ. Numbers may not: school 17 is not school 18."""
    spelt = {word for name in names for word in _WORD.findall(name.lower())}

    def respelt(word: re.Match[str]) -> str:
        typed = word[0].lower()
        alike = [other for other in spelt if other[0] == typed[0]]
        return next(iter(get_close_matches(typed, alike, cutoff=0.8)), typed)

    with suppress(re.error):
        loose = _GAP.sub("[-_ ]*", _WORD.sub(respelt, pattern))
        return next((name for name in names if search(loose, name)), None)
    return None


def _was_used(resolver: Resolver, kind: str, pattern: str) -> bool:
    """By a file that may since have been archived."""
    recipes = (recipe for recipe in resolver.catalogue.recipes.values() if recipe.inbox == kind)
    return any(
        search(pattern, name)
        for recipe in recipes
        for _, partition in resolver.store.partitions(recipe.name)
        for name in _values(resolver, recipe.name, partition, "source_file")
    )


def _schools_awaited(resolver: Resolver) -> set[str] | None:
    """Those on the roster that have no rows in the latest term. None if that is not known."""
    term = resolver.periods.terms[-1] if resolver.periods.terms else ""
    enrolled = _values(resolver, "roster", term[:4], "school_id")
    return enrolled - _values(resolver, ROOT_ASSET, term, "school_id") if enrolled else None


def _values(resolver: Resolver, asset: str, partition: str, column: str) -> set[str]:
    with suppress(DamagedError):
        if version := resolver.store.last_published(asset, partition):
            return {*version.read(asset, [column])[column].unique().to_pylist()} - {None}
    return set()
