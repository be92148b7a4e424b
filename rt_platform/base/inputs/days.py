"""The calendar day in a delivered date."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

_TIME_OF_DAY = re.compile(
    r"(T|,? +(at +)?)\d{1,2}:\d\d(:\d\d([.,]\d+)?)? *([ap]\.?m\.?)? *(Z|[A-Z]{3,4})? *"
    r"([+-]\d\d(:?\d\d)?)?$",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b", re.IGNORECASE)
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b|(?<=sep)t\b", re.IGNORECASE)
# No format has a month's number before its day's unless the year comes first.
_FORMATS = (
    *("%Y %m %d", "%Y %b %d", "%d %m %Y", "%d %m %y"),
    *("%d %b %Y", "%d %B %Y", "%d %b %y", "%d %B %y", "%d%b%Y", "%b %d %Y", "%B %d %Y"),
)
_EXCEL_EPOCH = date(1899, 12, 30)
_YEARS = range(1990, 2100)  # a number outside these is no Excel date


def read(text: str) -> date | None:
    """The day as it is written, whatever its time zone; None if there is no such day."""
    text = _TIME_OF_DAY.sub("", text)
    if serial := re.fullmatch(r"(\d{5})([.,]\d+)?", text):
        day = _EXCEL_EPOCH + timedelta(days=int(serial[1]))
        return day if day.year in _YEARS else None
    text = re.sub(r"^((?:19|20)\d\d)(\d\d)(\d\d)$", r"\1 \2 \3", text)
    text = " ".join(re.findall(r"[^\s,./-]+", _ORDINAL.sub("", _WEEKDAY.sub("", text))))
    for form in _FORMATS:
        with suppress(ValueError):
            return datetime.strptime(text, form).date()
    return None
