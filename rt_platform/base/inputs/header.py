"""Finding our columns among a file's headers, below any title rows."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from rt_platform.base.inputs.blanks import PADDING
from rt_platform.base.inputs.limits import MAX_HEADER_ROW
from rt_platform.base.inputs.typed import as_text
from rt_platform.base.inputs.wanted import Wanted, captures, search
from rt_platform.base.policy.layouts import captured_by
from rt_platform.base.policy.names import plain
from rt_platform.errors import InputError

Places = dict[str, list[int]]  # for each of our columns, every cell that answers to it


@dataclass(frozen=True)
class Item:
    """One item of a wide file: what its headers say of it, and where its cells are."""

    values: dict[str, str] = field(default_factory=dict)
    places: Places = field(default_factory=dict)

    @property
    def columns(self) -> dict[str, int]:
        return _single(self.places)


@dataclass(frozen=True)
class Header:
    """One row, taken as the header under one layout."""

    wanted: Wanted
    row: int = 1
    cells: Sequence[str] = ()
    above: Sequence[Sequence[str]] = ()
    separator: str = ""  # of a text file

    @cached_property
    def places(self) -> Places:
        names = (name for name in self.wanted.names if name not in self.item_columns)
        return {name: found for name in names if (found := self._headed(name))}

    @cached_property
    def sifting(self) -> Places:
        """The same for each column of the layout's `keep`, found or not."""
        return {name: self._headed(name) for name in self.wanted.layout.keep}

    @cached_property
    def _spelled(self) -> Places:
        places: Places = {}
        for place, cell in enumerate(self.cells):
            places.setdefault(plain(cell), []).append(place)
        return places

    def _headed(self, name: str) -> list[int]:
        headers = self.wanted.layout.headers(name)
        alike = sorted({place for each in headers for place in self._spelled.get(plain(each), ())})
        return [place for place in alike if self.cells[place] in headers] or alike

    @cached_property
    def items(self) -> list[Item]:
        """A wide file's items, from the headers that no other column has."""
        taken = {place for found in self.places.values() for place in found}
        items: dict[tuple[str, str], Item] = {}
        for name, pattern in self.wanted.wide.items():
            for place, cell in enumerate(self.cells):
                values = captures(re.fullmatch(pattern, cell.strip(PADDING), re.IGNORECASE))
                if "item_id" in values and place not in taken:
                    item = items.setdefault((values.get("probe", ""), values["item_id"]), Item())
                    item.values.update(values)
                    item.places.setdefault(name, []).append(place)
        return list(items.values())

    @cached_property
    def item_columns(self) -> set[str]:
        """The columns that a wide layout takes from each item's cells or headers."""
        return {*self.wanted.wide, *captured_by(self.wanted.wide.get("score"))}

    @cached_property
    def title(self) -> str:
        """The rows above the header that have text, a line each."""
        rows = ([cell.strip(PADDING) for cell in cells] for cells in self.above)
        return "\n".join(" ".join(filter(None, cells)) for cells in rows if any(cells))

    @cached_property
    def values(self) -> dict[str, str]:
        """The one value of each column that the file lacks and the policy supplies."""
        given = {name: as_text(value) for name, value in self.wanted.layout.constants.items()}
        return {n: text for n, text in (given | self.captured).items() if n not in self.held}

    @cached_property
    def captured(self) -> dict[str, str]:
        """The values that the layout takes from the file's name, sheet and title."""
        return {
            **self.wanted.captured,
            **captures(search(self.wanted.entry.title or "", self.title)),
        }

    def assumes(self, name: str) -> bool:
        """Whether a column's value is the one constant for all of the input's files."""
        return name in self.values.keys() - {*self.captured, *self.wanted.entry.constants}

    @cached_property
    def columns(self) -> dict[str, int]:
        return _single(self.places)

    @cached_property
    def held(self) -> set[str]:
        """The columns whose values the file's own cells or headers give."""
        by_item = (name for item in self.items for name in (*item.values, *item.columns))
        return {*self.columns, *by_item}

    @property
    def missing(self) -> list[str]:
        supplied = {*self.places, *self.held, *self.values}
        return [name for name in self.wanted.required if name not in supplied]

    @property
    def is_complete(self) -> bool:
        return bool(self.places) and not self.missing

    @property
    def named_width(self) -> int:
        return max((place + 1 for place, cell in enumerate(self.cells) if cell.strip()), default=0)

    @property
    def fit(self) -> tuple[bool, int]:
        return bool(self.places), -len(self.missing)

    @property
    def suits_layout(self) -> bool:
        """Whether the title and the items' headers are there that the layout asks for."""
        title = self.wanted.entry.title
        has_title = not title or search(title, self.title) is not None
        return has_title and (not self.wanted.wide or any("score" in i.places for i in self.items))

    def places_of(self, names: Iterable[str]) -> set[int]:
        tables = [self.places, *(item.places for item in self.items)]
        return {place for name in names for table in tables for place in table.get(name, [])}


class HeaderError(InputError):
    """A header that cannot be used. The text quotes none of its cells: they may be data."""

    def __init__(self, message: str, header: Header) -> None:
        super().__init__(message)
        self.header = header


def best_header(wanted: Wanted, rows: Iterable[Sequence[str]], separator: str = "") -> Header:
    """The first of the rows that lack the fewest required columns."""
    headers: list[Header] = []
    for row, cells in enumerate(rows, start=1):
        headers.append(Header(wanted, row, cells, [each.cells for each in headers], separator))
        if headers[-1].is_complete:
            break
    return max(headers, key=_likelihood, default=Header(wanted))


def under_first_layout(candidates: Iterable[Wanted], find: Callable[[Wanted], Header]) -> Header:
    """The header under the first layout that suits the file. The last must suit any file."""
    for wanted in candidates:
        if not wanted.entry.title and not wanted.wide:
            return find(wanted)
        # A file that is not in this layout's encoding does not have its title either.
        with suppress(InputError):
            if (header := find(wanted)).suits_layout:
                return header
    raise AssertionError("The input's own keys have no condition.")


def accept(header: Header, file: str) -> Header:
    """Refuse a header that lacks a column, or has one that could be read in two ways."""
    wanted, place = header.wanted, f"{file}, row {header.row}"
    if not header.is_complete:
        raise HeaderError(_lacks(header, place), header)
    for name in (name for name, found in header.sifting.items() if not found):
        raise HeaderError(
            f"{place}, column {wanted.label(name)}: missing from the header, so the rows to keep "
            f"are not known. Correct `keep` {wanted.where} in policy.toml, or move it to a layout "
            "for the files that have this column.",
            header,
        )
    for places in (header.places, header.sifting, *(item.places for item in header.items)):
        for name, found in places.items():
            if len(found) > 1 and name not in wanted.lenient:
                raise HeaderError(
                    f"{place}, column {wanted.label(name)}: columns {found[0] + 1} and "
                    f"{found[1] + 1} both have this header. Rename or remove one of them.",
                    header,
                )
    scores = header.places_of(["score"])
    for item in header.items:
        for name, found in item.places.items():
            if "score" not in item.places or (name != "score" and scores.intersection(found)):
                raise HeaderError(
                    f"{place}, column {found[0] + 1}: the header matches the pattern for {name}, "
                    "and its item has no column of its own for score. Make the patterns of `wide` "
                    f"{wanted.where} in policy.toml match each item's headers, and no others.",
                    header,
                )
    return header


def _likelihood(header: Header) -> tuple[tuple[bool, int], int]:
    """Where no row has a column of ours, the first of the widest is the one to advise on."""
    return header.fit, 0 if header.places else header.named_width


def _single(places: Places) -> dict[str, int]:
    return {name: found[0] for name, found in places.items() if len(found) == 1}


def _lacks(header: Header, place: str) -> str:
    wanted = header.wanted
    columns = ", ".join(wanted.label(name) for name in header.missing or wanted.required)
    problem = (
        "missing from the header"
        if header.places
        else f"missing; none of the first {MAX_HEADER_ROW} rows is a header that we know"
    )
    if wanted.number:
        keys = f"as `columns` {wanted.where} in policy.toml, or one value for all rows there"
    else:
        keys = (
            f"under [{wanted.kind}.columns] in policy.toml, or one value for all rows under "
            f"[{wanted.kind}.constants]"
        )
    unmatched = getattr(wanted.layout, "layouts", []) and not wanted.number
    return (
        f"{place}, column {columns}: {problem}. Add it, or give the export's own header {keys}."
        + (f" None of [[{wanted.kind}.layouts]] matches the file." if unmatched else "")
    )
