"""Finding our columns among a file's headers, below any title rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rt_platform.base.inputs.limits import MAX_COLUMNS, MAX_HEADER_ROW, too_wide
from rt_platform.base.policy.deliveries import Layout
from rt_platform.base.policy.names import plain
from rt_platform.errors import InputError


@dataclass(frozen=True)
class Header:
    """One row, taken as the header. `places` holds every cell that answers to each column."""

    row: int
    cells: Sequence[str]
    places: dict[str, list[int]]
    missing: tuple[str, ...]

    @property
    def columns(self) -> dict[str, int]:
        return {name: found[0] for name, found in self.places.items() if len(found) == 1}

    @property
    def named_width(self) -> int:
        return max((place + 1 for place, cell in enumerate(self.cells) if cell.strip()), default=0)

    @property
    def fit(self) -> tuple[int, bool]:
        return -len(self.missing), bool(self.places)


@dataclass(frozen=True)
class Wanted:
    """The columns to read from one kind of input, whose policy table is `kind`."""

    layout: Layout
    kind: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    # Optional columns whose faults the caller reports, since they must not refuse the file.
    forgiven: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.required, *self.optional)

    def label(self, name: str) -> str:
        header = self.layout.columns.get(name, name)
        return name if header == name else f'{name} ("{header}")'

    def best_header(self, rows: Iterable[Sequence[str]]) -> Header:
        """The first of the rows that lack the fewest required columns."""
        headers = (self._as_header(number, cells) for number, cells in enumerate(rows, start=1))
        return max(headers, key=lambda header: header.fit, default=self._as_header(1, []))

    def accept(self, header: Header, file: str) -> Header:
        """Refuse a header that cannot be used. Its cells are not quoted: they may be data."""
        place = f"{file}, row {header.row}"
        if len(header.cells) > MAX_COLUMNS:
            raise too_wide(place)
        if header.missing or not header.places:
            raise InputError(self._lacks(header, place))
        for name, found in header.places.items():
            if len(found) > 1 and name not in self.forgiven:
                raise InputError(
                    f"{place}, column {self.label(name)}: columns {found[0] + 1} and "
                    f"{found[1] + 1} both have this header. Rename or remove one of them."
                )
        return header

    def _as_header(self, row: int, cells: Sequence[str]) -> Header:
        spelled = [plain(cell) for cell in cells[:MAX_COLUMNS]]
        places = {}
        for name in self.names:
            header = self.layout.columns.get(name, name)
            key = plain(header)
            if alike := [place for place, cell in enumerate(spelled) if cell == key]:
                places[name] = [place for place in alike if cells[place] == header] or alike
        supplied = {*places, *self.layout.constants}
        return Header(row, cells, places, tuple(n for n in self.required if n not in supplied))

    def _lacks(self, header: Header, place: str) -> str:
        columns = ", ".join(self.label(name) for name in header.missing)
        problem = (
            "missing from the header"
            if header.places
            else f"missing; none of the first {MAX_HEADER_ROW} rows is a header that we know"
        )
        return (
            f"{place}, column {columns}: {problem}. Add it, or give the export's own header under "
            f"[{self.kind}.columns] in policy.toml, or one value for all rows under "
            f"[{self.kind}.constants]."
        )
