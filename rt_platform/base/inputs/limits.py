"""Limits on a delivered file. Each is far above real use, and refuses before memory runs out."""

from rt_platform.errors import InputError

GIB = 2**30
MAX_FILE_BYTES = 4 * GIB  # as delivered, and unpacked
MAX_UNPACKED_WORKBOOK_BYTES = GIB
MAX_ROWS = 50_000_000
MAX_WORKBOOK_CELLS = 40_000_000
MAX_COLUMNS = 16_384  # as in Excel
MAX_CELL_CHARACTERS = 32_767  # as in Excel
MAX_HEADER_ROW = 50


class TooWide(InputError):
    """Under a wrong separator the same row would seem to be one long cell."""


def too_large(place: str, limit: str) -> InputError:
    return InputError(f"{place}: it is over the limit of {limit}. Split it into several files.")


def hold_bytes(place: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise too_large(place, f"{MAX_FILE_BYTES / GIB:g} GiB for a file, packed or unpacked")


def hold_rows(place: str, rows: int, items: int = 0) -> None:
    """A row of a wide file counts once for each of its items."""
    if rows * max(items, 1) > MAX_ROWS:
        raise too_large(place, f"{MAX_ROWS:,} rows" + (" times items" if items else ""))


def too_wide(place: str) -> InputError:
    return TooWide(
        f"{place}: it is over the limit of {MAX_COLUMNS:,} columns. "
        "Export only the columns that are needed."
    )


def too_long(place: str) -> InputError:
    return InputError(
        f"{place}: a cell is over the limit of {MAX_CELL_CHARACTERS:,} characters. "
        "Look for a quotation mark that is never closed, or shorten the cell."
    )
