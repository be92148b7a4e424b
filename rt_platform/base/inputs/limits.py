"""Limits on a delivered file. Each is far above real use, and refuses before memory runs out."""

from rt_platform.errors import InputError

GIB = 2**30
MAX_FILE_BYTES = 4 * GIB
MAX_UNPACKED_WORKBOOK_BYTES = GIB
MAX_ROWS = 50_000_000
MAX_COLUMNS = 1_000
MAX_CELL_CHARACTERS = 32_767  # as in Excel
MAX_HEADER_ROW = 50


def too_large(place: str, limit: str) -> InputError:
    return InputError(f"{place}: it is over the limit of {limit}. Split it into several files.")


def too_wide(place: str) -> InputError:
    return InputError(
        f"{place}: it is over the limit of {MAX_COLUMNS:,} columns. "
        "Export only the columns that are needed."
    )


def too_long(place: str) -> InputError:
    return InputError(
        f"{place}: a cell is over the limit of {MAX_CELL_CHARACTERS:,} characters. "
        "Look for a quotation mark that is never closed, or shorten the cell."
    )
