"""The text of a value that a workbook or Parquet file stores with a type."""

from datetime import date, time, timedelta

# Excel keeps 15 significant digits: a longer whole number is no longer the id that was typed.
EXACT_BELOW = 1e15


def as_text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case int() | float() if abs(value) >= EXACT_BELOW:
            return f"{value:.14E}"
        case float() if value.is_integer():
            return str(int(value))
        case date() | time():
            return value.isoformat()
        case timedelta():
            return f"0:00:{value.total_seconds():09.6f}"
    return str(value)
