"""Schools' workbooks as a reader finds them."""

import zipfile

import openpyxl
import pandas as pd

from support.terms import files_that_mention


def sheet_of(path, name=None):
    """A list by child, from the latest term's sheet unless another is named."""
    book = openpyxl.load_workbook(path)
    rows = list((book[name] if name else book.active).values)
    header = next(number for number, row in enumerate(rows) if "Student" in row)
    return pd.DataFrame(rows[header + 1 :], columns=rows[header]).set_index("Student")


def text_of(path):
    with zipfile.ZipFile(path) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist())


def files_with(folder, *texts):
    """Every file with one of these texts, be it in a workbook, a Parquet file or a draft."""
    packed = (path for path in folder.rglob("*") if zipfile.is_zipfile(path))
    found = [path for path in packed if any(map(text_of(path).__contains__, texts))]
    return sorted({*found, *files_that_mention(folder, texts)})
