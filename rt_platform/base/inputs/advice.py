"""What a layout made of a header, and the policy lines that might mend one, for an engineer.

The lines are only ever suggested. Nothing is read by them until they are in the policy.
"""

import re
from collections import Counter
from collections.abc import Iterator

from rt_platform.base.inputs.batch import letters
from rt_platform.base.inputs.header import Header
from rt_platform.base.policy.names import plain
from rt_platform.base.policy.template import toml_value

# What exports tend to call each column, likeliest first. An earlier column has first choice.
_USUAL_WORDS = {
    "rt": ("duration", "response time|latency", r"time (taken|spent)|seconds|\b(rt|secs?|ms)\b"),
    "scale_score": ("scale",),
    "score": ("score", r"\bmarks?\b|correct|points|result"),
    "item_id": (r"(question|item)\W*(id|code|name|no|number|ref)", "^(question|item)$"),
    "probe": (r"(test|assessment|task)\W*(id|code|name)", "^(test|assessment|task)$"),
    "school_id": (r"(school|campus)\W*(id|code|no|number)", "school|campus"),
    "class_id": ("class|home ?group",),
    "year_level": (r"(year|grade)\W*(level|group)", "^(year|grade)$"),
    "student_id": (
        r"(student|pupil|child|unique)\W*(id|code|no|number)",
        r"^(id|identifier|student|pupil|child)$|user ?name",
    ),
    "tested_on": ("completed|test.*date|date.*test", "^date$"),
    "rating": ("rating|judge?ment", "grade|result"),
}
_MOST_SHOWN = 12
_FEWEST_ITEMS = 3


def description(header: Header) -> Iterator[str]:
    """The layout, and where each of our columns comes from."""
    wanted = header.wanted
    layout = f"layout {wanted.number} of [[{wanted.kind}.layouts]]"
    yield f"Read by {layout if wanted.number else f'the keys {wanted.where}'}."
    text = f", separated by {header.separator!r}, in {wanted.layout.encoding}"
    yield f"The header is row {header.row}{text if header.separator else ''}."
    width = max(map(len, wanted.names))
    yield from (f"  {name:<{width}}  {_origin(header, name)}" for name in wanted.names)
    for name, values in wanted.layout.keep.items():
        yield f"Only rows whose {name} is {' or '.join(map(toml_value, values))} are kept."
    # Where the scores cannot be found, each column may be a child, headed by a short id.
    by_child = "score" in header.missing
    if unread := [cell for cell in _unclaimed(header) if not (by_child and re.search(r"\d", cell))]:
        more = f", and {len(unread) - _MOST_SHOWN} more" if unread[_MOST_SHOWN:] else ""
        yield f"Not read: {', '.join(map(toml_value, unread[:_MOST_SHOWN]))}{more}."


def suggestions(header: Header) -> list[str]:
    """Policy lines for the columns that are needed and not found."""
    wanted = header.wanted
    lacking = {*header.missing, *({"rt"} & {*wanted.names} - header.held - {*header.values})}
    if "item_id" in lacking and (wide := _wide_layout(header)):
        return wide
    free, columns = _unclaimed(header), []
    for name in (name for name in _USUAL_WORDS if name in lacking):
        alike = (c for words in _USUAL_WORDS[name] for c in free if re.search(words, _spaced(c)))
        if cell := next(alike, None):
            free.remove(cell)
            lacking.remove(name)
            known = wanted.layout.headers(name) if name in wanted.layout.columns else []
            columns.append(f"{name} = {toml_value([*known, cell] if known else cell)}")
    table = f"{wanted.kind}.layouts" if wanted.number else wanted.kind
    lines = [f"[{table}.columns]", *columns] if columns else []
    if shared := sorted(lacking & {"year_level", "school_id", "probe"}):
        groups = " ".join(f"(?P<{name}>...)" for name in shared)
        lines += [] if wanted.number else [f"[[{wanted.kind}.layouts]]"]
        lines += [f"# files = '{groups}', or title = the same, or constants = {{...}}"]
    return lines


def _origin(header: Header, name: str) -> str:
    if name in header.columns:
        place = header.columns[name]
        return f"column {letters(place)}, {toml_value(header.cells[place])}"
    if name in header.held:
        n_items = sum(name in {*item.columns, *item.values} for item in header.items)
        kind = "cells" if name in header.wanted.wide else "headers"
        return f"from the {kind} of {n_items} items"
    if name in header.values:
        source = "from its name or title" if name in header.captured else "a constant"
        return f"{toml_value(header.values[name])}, {source}"
    return "MISSING" if name in header.missing else "absent"


def _unclaimed(header: Header) -> list[str]:
    """The other headers, less any with a long number: it could be a child's id."""
    taken = header.places_of(header.wanted.names).union(*header.sifting.values())
    printed = set(map(plain, getattr(header.wanted.layout, "names", ())))
    cells = (cell.strip() for place, cell in enumerate(header.cells) if place not in taken)
    return [
        cell
        for cell in cells
        if cell and plain(cell) not in printed and not re.search(r"\d{4}", cell)
    ]


def _wide_layout(header: Header) -> list[str]:
    patterns = {}
    for name, words in {"score": "score|marks?", "rt": "rt|time|duration"}.items():
        found = (re.search(rf"[ _.-]({words})$", cell, re.IGNORECASE) for cell in header.cells)
        for ending, n_items in Counter(each[0] for each in found if each).most_common(1):
            if n_items >= _FEWEST_ITEMS:
                patterns[name] = f"{name} = '(?P<item_id>.+){ending.replace('.', '[.]')}'"
    if "score" not in patterns:
        return []
    probe = ["# A pattern may capture probe too: (?P<item_id>(?P<probe>.+)_\\d+)"]
    return [
        "[[responses.layouts]]",
        f"wide = {{ {', '.join(patterns.values())} }}",
        *(probe if "probe" in header.missing else []),
    ]


def _spaced(cell: str) -> str:
    return cell.casefold().replace("_", " ")
