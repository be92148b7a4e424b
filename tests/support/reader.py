"""A reader who knows the rule, and searches every year that would print the same pages.

The unknowns are how many children, sittings or rows there are of each kind. All that is printed
limits them, and an integer program tries whether a withheld count can take a second value.
"""

import re
from collections import Counter
from itertools import product

import numpy as np
from scipy import optimize, sparse

from rt_platform.reports import rounding

WITHHELD = "10 or fewer"
_COUNT = re.compile(rf"({WITHHELD}|≈[\d,]+)(?: \((.*)\))?$")
_RATE = re.compile(r"(under |over )?(\d+(?:\.(\d))?)%")


class Sum(Counter):
    """Unknowns, with their weights."""

    def __add__(self, other):
        return Sum({key: self[key] + other[key] for key in {**self, **other}})

    def __rmul__(self, factor):
        return Sum({key: factor * weight for key, weight in self.items()})

    def __sub__(self, other):
        return self + -1 * other


class Disagreement(AssertionError):
    """No year prints these pages."""


class Reader:
    def __init__(self):
        self.facts, self.withheld = [], {}
        self.step = rounding.COUNT_STEP

    def population(self, name, **kinds):
        """who(kind=value, ...) counts those of it who have the value, or one of a list."""
        crossed = set()

        def cell(values):
            return name, *sorted(values.items())

        def cross(names):
            """Each cell of a cross-table adds up to its margins."""
            if names in crossed:
                return
            crossed.add(names)
            for summed in names:
                others = tuple(other for other in names if other != summed)
                for values in product(*(kinds[other] for other in others)):
                    margin = dict(zip(others, values, strict=True))
                    parts = Sum(cell(margin | {summed: one}) for one in kinds[summed])
                    self.same(parts, Sum([cell(margin)]))
                cross(others)

        def who(**chosen):
            lists = {k: v if isinstance(v, list) else [v] for k, v in sorted(chosen.items())}
            assert all(set(lists[kind]) <= set(kinds[kind]) for kind in lists), chosen
            lists = {kind: own for kind, own in lists.items() if len(own) < len(kinds[kind])}
            cross(tuple(lists))
            return Sum(cell(dict(zip(lists, v, strict=True))) for v in product(*lists.values()))

        return who

    def learns(self, who, least=0, most=np.inf):
        self.facts.append((who, least, most))

    def same(self, these, those):
        self.learns(these - those, 0, 0)

    def withholds(self, who):
        self.learns(who, 0, 10)
        if who:  # a count of no kind is zero by its definition
            self.withheld.setdefault(frozenset(who.items()), who)

    def is_no_secret(self, who):
        """A count that the method itself makes zero."""
        self.withheld.pop(frozenset(who.items()), None)

    def reads(self, text, who, of=None):
        """A count, a count with its share `of` a base, or a counted rate."""
        if found := _COUNT.match(text):
            self.counts(
                np.nan if found[1] == WITHHELD else float(re.sub("[≈,]", "", found[1])), who
            )
            text = found[2] or ""
        else:
            assert _RATE.match(text) or text in ("too few", "–"), text
        if rate := _RATE.match(text):
            self._rate(rate[1], float(rate[2]), 0.1 if rate[3] else 1, who, of)

    def counts(self, shown, who):
        """From a number or from the height of a mark."""
        if np.isnan(shown):
            self.withholds(who)
        else:
            self.learns(who, round(shown) - self.step // 2, round(shown) + self.step // 2)

    def _rounded(self, who):
        """The count that would be printed for these, whether or not it is."""
        if self.step == 1:
            return who
        steps, one = (Sum([(name, frozenset(who.items()))]) for name in ("steps", "one"))
        self.learns(one, 1, 1)
        self.learns(who - self.step * steps, 1, self.step)
        return self.step * steps + (1 + self.step // 2) * one

    def _rate(self, side, percent, unit, who, of):
        base = self._rounded(of)
        if not side:
            part = 100 * self._rounded(who)
            self.learns(part - (percent - unit / 2) * base, -1e-6)
            self.learns((percent + unit / 2) * base - part, -1e-6)
            return
        bound = percent if side == "under " else 100 - percent
        if bound > 1.5 * unit:  # the least bound also stands for a tiny share of very many
            self.learns(base, 1100 / bound - 1e-6, 1100 / (bound - unit))
            if side == "under ":
                self.withholds(who)
            else:
                self.withheld.setdefault(frozenset((of - who).items()), of - who)
                self.learns(base - self._rounded(who), 0, 9)

    def recovered(self):
        """The withheld counts that have one possible value, with that value."""
        places = {}
        matrix = _matrix([fact[0] for fact in self.facts], places)
        secrets = _matrix(self.withheld.values(), places).toarray()
        least, most = (np.array([fact[end] for fact in self.facts], float) for end in (1, 2))
        # Unknowns that share no fact are searched apart.
        _, groups = sparse.csgraph.connected_components(abs(matrix).T @ abs(matrix))
        fixed = np.full(len(secrets), -1)
        for own in (groups == group for group in np.unique(groups)):
            facts, sought = abs(matrix) @ own > 0, abs(secrets) @ own > 0
            known = optimize.LinearConstraint(matrix[facts][:, own], least[facts], most[facts])
            fixed[sought] = _fixed(known, secrets[sought][:, own])
        return {who: int(n) for who, n in zip(self.withheld, fixed, strict=True) if n >= 0}


def _matrix(sums, places):
    entries = [
        (weight, row, places.setdefault(key, len(places)))
        for row, who in enumerate(sums)
        for key, weight in who.items()
        if weight
    ]
    weights, rows, columns = zip(*entries, strict=True)
    return sparse.csr_array((weights, (rows, columns)), (len(sums), len(places)))


def _fixed(known, secrets):
    """Each secret's one value, or -1. Any two years that differ in a secret clear it."""

    def year(direction):
        found = optimize.milp(direction @ secrets, integrality=1, constraints=known)
        if not found.success:
            raise Disagreement(found.message)
        return np.round(secrets @ found.x).astype(int)

    first = year(np.zeros(len(secrets)))
    is_open = np.ones(len(secrets), bool)
    while is_open.any():
        before = is_open.sum()
        for sign in (1, -1):
            is_open &= year(sign * is_open) == first
        if is_open.sum() == before:
            break
    for place, one in enumerate(np.eye(len(secrets))):
        for sign in (1, -1):
            if is_open[place]:
                is_open &= year(sign * one) == first
    return np.where(is_open, first, -1)
