"""What a workbook's cell shows under a number format, where that is not what it stores.

Rounding and groups of thousands change no meaning. Percentages, zeros in front and added text do.
"""

import re
from functools import lru_cache

from rt_platform.base.inputs.typed import EXACT_BELOW, as_text

BUILT_IN = {"9": "0%", "10": "0.00%"}
UNKNOWN_FORMAT = "#FORMAT!"
_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|General|.', re.IGNORECASE)
_PLAIN_NUMBER = re.compile(r"[#?,]*0?(\.[0#?]*)?|#,##00?|.*E[+-]0+|@", re.IGNORECASE)
_DIGITS = ("0", "#", "?", "@")


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[list[str]]:
    """The tokens for a positive number, a negative one, zero and text, less colour and padding."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        elif not re.fullmatch(r"[_*].|\[(\w+ ?\d*|\$-.*)\]", token):
            sections[-1].append("@" if token.lower() == "general" else token)
    return sections


def _literal(token: str) -> str:
    return token[1:] if token[0] == "\\" else token.strip('"')


def changes_meaning(code: str) -> bool:
    if {*"dmyhsDMYHS"} & {*_sections(code)[0]}:
        return False  # a date or a time, which comes as one
    first, *others = ("".join(map(_literal, tokens)).strip() for tokens in _sections(code))
    return not _PLAIN_NUMBER.fullmatch(first) or others[2:] not in ([], ["@"], [""])


def shown(value: object, code: str, *, is_measure: bool) -> str:
    """A measure keeps its value under any unit or rounding, and only a percent sign counts."""
    first, *others = _sections(code)
    if isinstance(value, str):
        tokens = others[2] if others[2:] else first
        if is_measure or not value or "@" not in tokens:
            return value
        return "".join(value if token == "@" else _literal(token) for token in tokens)
    if isinstance(value, bool) or not isinstance(value, int | float) or abs(value) >= EXACT_BELOW:
        return as_text(value)
    if "%" in first:
        return f"{as_text(round(value * 100.0, 10))}%"
    if is_measure:
        return as_text(value)
    digits = as_text(value)
    is_simple = not any(token[0] in ".,/[" for token in first) and {*first} & {*_DIGITS}
    if not digits.isdigit() or not is_simple or (others[1:] and not value):
        return UNKNOWN_FORMAT
    # Digits fill the places from the right, and the leftmost place takes all that are left.
    leftmost, texts = min(n for n, token in enumerate(first) if token in _DIGITS), []
    for n, token in reversed(list(enumerate(first))):
        if token in _DIGITS:
            cut = 0 if n == leftmost else -1
            digits, last = digits[:cut], digits[cut:]
            texts.append(last or "0" * (token == "0"))
        else:
            texts.append(_literal(token))
    return "".join(reversed(texts))
