"""Looks for students' ids in a finished page."""

import html
import re

import pandas as pd

# Anything shorter, such as 417 or P25, cannot be told from the page's own numbers and terms.
RECOGNISABLE = r"(?=.*[a-z])(?=.*\d).{4,}|.*\d{5}.*|.{12,}"
_WORD = re.compile(r"[^\W_]+")


def readable_text(page: str) -> str:
    """All that a reader or a screen reader is given, without styles and coordinates."""
    page = re.sub(r"<style.*?</style>", " ", page, flags=re.DOTALL)
    labels = re.findall(r'aria-label="([^"]*)"', page)
    return html.unescape("\n".join([re.sub(r"<[^>]*>", "\n", page), *labels]))


def holds_an_id(text: str, student_ids: pd.Series) -> bool:
    """Whether an id stands in the text as whole words, in any case."""
    ids = pd.Series(student_ids.dropna().unique(), dtype="str").str.lower()
    wanted = {
        trimmed
        for one in ids
        if re.fullmatch(RECOGNISABLE, trimmed := re.sub(r"^[\W_]+|[\W_]+$", "", one))
    }
    text, longest = text.lower(), max(map(len, wanted), default=0)
    words = [word.span() for word in _WORD.finditer(text)]
    return any(
        text[start:end] in wanted
        for first, (start, _) in enumerate(words)
        for _, end in words[first : first + (longest + 1) // 2]
        if end - start <= longest
    )
