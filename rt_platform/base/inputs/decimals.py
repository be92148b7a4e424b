"""Numbers with a decimal point or a decimal comma, and with or without groups of thousands."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from rt_platform.base.inputs.coded import codes, distinct, holds, matches, spread

_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，＋－−", "0123456789.,+--")


def read(column: pd.Series, files: pd.Series, marks: Mapping[str, str]) -> np.ndarray:
    """NaN where a cell is no finite number, or could be either of two.

    4.41 and 4,41 can be read one way only. 1.234 and 1,234 follow the file's mark in the
    policy, or else the other cells of its column. With no such evidence a point is a decimal
    point, and a comma is not guessed at.
    """
    texts = _ungrouped(distinct(column).astype("string"))
    with_point, with_comma = _under(texts, ".", ","), _under(texts, ",", ".")
    only_point = ~np.isnan(with_point) & np.isnan(with_comma)
    only_comma = np.isnan(with_point) & ~np.isnan(with_comma)
    values = spread(np.where(only_comma, with_comma, with_point), column, np.nan)
    has_comma = texts.str.contains(",", regex=False).to_numpy(dtype=bool)
    if not has_comma.any() and "comma" not in marks.values():
        return values

    def is_marked(mark: str) -> np.ndarray:
        return holds(files, lambda names: names.map(marks) == mark)

    two_ways = spread(np.abs(with_point - with_comma) > 0, column, False) & ~is_marked("point")
    written_with_comma = spread(has_comma, column, False)
    # Workbooks and Parquet files store numbers as numbers, and those reach us with a point.
    two_ways &= written_with_comma | ~matches(files, r"(?i:.*\.(xlsx|parquet)(\.gz)?(\[.*\])?)")
    uses_comma = _anywhere_in_file(spread(only_comma, column, False), files) | is_marked("comma")
    uses_point = _anywhere_in_file(spread(only_point, column, False), files) & is_marked("auto")
    unsettled = (uses_comma & uses_point) | (~uses_comma & ~uses_point & written_with_comma)
    values = np.where(two_ways & uses_comma, spread(with_comma, column, np.nan), values)
    return np.where(two_ways & unsettled, np.nan, values)


def _ungrouped(texts: pd.Series) -> pd.Series:
    """In ASCII, without spaces or apostrophes between thousands."""
    if texts.str.contains(r"[^\x00-\x7f]").any():
        texts = texts.str.translate(_FULL_WIDTH)
    gap = "[ '\u00a0\u202f\u2019]"
    is_grouped = texts.str.fullmatch(rf"[+-]?\d{{1,3}}({gap}\d{{3}})+([.,]\d+)?")
    return texts.mask(is_grouped, texts.str.replace(gap, "", regex=True))


def _under(texts: pd.Series, mark: str, grouping: str) -> np.ndarray:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{grouping}][0-9]{{3}})+)"
    pattern = rf"[+-]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?"
    digits = texts.where(texts.str.fullmatch(pattern))
    digits = digits.str.replace(grouping, "", regex=False).str.replace(mark, ".", regex=False)
    values = pa.array(digits, pa.string()).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values + 0.0, np.nan)  # adding 0 turns -0 into 0


def _anywhere_in_file(evidence: np.ndarray, files: pd.Series) -> np.ndarray:
    found = np.zeros(len(distinct(files)), dtype=bool)
    found[codes(files)[evidence]] = True
    return spread(found, files, False)
