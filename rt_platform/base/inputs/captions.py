"""What a file's name and title say of it, beside what its rows were taken to be.

A caption never supplies a value unless a layout says so. It can only show that one is wrong.
"""

import re
from collections.abc import Iterable, Mapping

import pandas as pd

from rt_platform.base.inputs.header import Header
from rt_platform.base.policy.model import Policy

# A shorter spelling, such as F or 1, turns up in a caption by chance.
_MIN_LETTERS = 4


def named_in(caption: str, aliases: Mapping[str, Iterable[str]]) -> set[str]:
    """The names that a text spells as whole words. A longer spelling hides one within it."""
    meanings = {_letters(each): name for name, rest in aliases.items() for each in (name, *rest)}
    spellings = sorted((each for each in meanings if len(each) >= _MIN_LETTERS), key=len)
    either = "|".join(r"[\W_]*".join(spelling) for spelling in reversed(spellings))
    found = re.findall(rf"(?<![^\W_])(?:{either})(?![^\W_])", caption.casefold())
    return {meanings[_letters(text)] for text in found if text}


def beside_captions(
    rows: pd.DataFrame, column: str, headers: Mapping[str, Header], aliases: Mapping[str, list[str]]
) -> pd.DataFrame:
    """Each value that one of these files' captions names, and how many of its rows carry it."""
    named = [
        (file, name)
        for file, header in headers.items()
        for name in sorted(named_in(f"{file} and {header.title}", aliases))
    ]
    counts = rows.value_counts(["source_file", column]).to_dict() if named else {}
    has_rows = {file for (file, _), count in counts.items() if count}
    found = [(*each, counts.get(each, 0)) for each in named if each[0] in has_rows]
    return pd.DataFrame(found, columns=["source_file", "named", "n_rows"]).astype({"n_rows": int})


def year_levels_named(
    rows: pd.DataFrame, headers: Mapping[str, Header], policy: Policy
) -> pd.DataFrame:
    """For the files whose year level is the one constant for all of the input's files."""
    assumed = {file: header for file, header in headers.items() if header.assumes("year_level")}
    aliases = {name: level.aliases for name, level in policy.year_levels.items()}
    return beside_captions(rows, "year_level", assumed, aliases)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())
