"""When two spellings are one name."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(maxsize=4096)  # every file of a delivery has much the same headers
def plain(name: str) -> str:
    """`Student ID`, `student_id` and `student-id` alike; `-1` and `1` still differ."""
    text = unicodedata.normalize("NFKC", name).casefold()
    text = re.sub(r"[\u2010-\u2015\u2212]", "-", text)
    return re.sub(r"[\s_\ufeff\u200b]|(?<=[^\W\d])-", "", text)


def label_key(label: str) -> str:
    """`Well below` and `well  below` alike; the grades `A` and `A-` still differ."""
    return plain(label) + ("-" if re.search(r"[-\u2010-\u2015\u2212]\s*$", label) else "")
