"""Writing small files in each format, and reading them back."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook

from rt_platform.base.inputs.delivery import read_delivery
from rt_platform.base.policy.layouts import Layouts
from rt_platform.errors import InputError
from support.contract import delivered


def workbook(*sheets, change=None, **named) -> bytes:
    """Each sheet is a list of rows. `change` may then edit the first."""
    book = Workbook()
    book.remove(book.active)
    for title, rows in [*((None, rows) for rows in sheets), *named.items()]:
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if change:
        change(book.worksheets[0])
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def zipped(members) -> bytes:
    stream = io.BytesIO()
    with ZipFile(stream, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def read(folder, content, name="a.csv", required=("student_id", "rating"), optional=(), **layout):
    files = delivered(folder, content if isinstance(content, dict) else {name: content})
    return read_delivery(files, Layouts(**layout), "ratings", required, optional)


def refusal(*arguments, **options) -> str:
    """The error's text. It may carry no library's error, whose text can quote cells."""
    with pytest.raises(InputError) as caught:
        read(*arguments, **options)
    error = caught.value
    assert error.__cause__ is None
    assert error.__context__ is None or error.__suppress_context__
    assert "KID" not in str(error)
    return str(error)


def values(column) -> list:
    return column.astype(object).where(column.notna(), None).tolist()
