"""The little of the .xlsx format (ECMA-376) that a school's workbook needs.

XlsxWriter takes about 5 ms to close a workbook, however small, and a nation has thousands.
Nothing here can write a formula or a link, so a user's text stays text.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from html import escape
from itertools import count, product
from string import ascii_uppercase
from typing import IO, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATED = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-"
_LETTERS = ["".join(name) for n in (1, 2) for name in product(ascii_uppercase, repeat=n)]
# What XML cannot hold is spelt _xHHHH_, and so is the underscore of text that looks like that.
_UNSPELT = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
LONGEST_TEXT, MOST_BREAKS = 32_767, 1_023  # Excel's limits
CELL_PADDING = 5 / 7  # characters


class Style(NamedTuple):
    bold: bool = False
    size: int = 11
    fill: str = ""  # RRGGBB
    rule: str = ""  # a line at the top or bottom
    wrap: bool = False
    right: bool = False
    per_cent: bool = False


PLAIN, WRAPPED = Style(), Style(wrap=True)


class Page:
    """A sheet, filled from the top, which prints one A4 page wide."""

    def __init__(
        self, book: "Workbook", name: str, widths: Sequence[float], *, portrait: bool
    ) -> None:
        self.book, self.name, self.widths, self.portrait = book, name, widths, portrait
        self.rows: list[str] = []
        self.merged: list[int] = []
        self.header = 0  # the rows above a list, which stay in view and print on every page
        self.breaks: Sequence[int] = ()  # the rows above each break between pages

    def add(
        self, values: Iterable[str | float | None], styles: Iterable[Style], height: float = 0
    ) -> None:
        """The next row. None gives no cell, and "" an empty one that has its style."""
        row, texts, numbers = len(self.rows) + 1, self.book.texts, self.book.styles
        cells = [
            f'<c r="{letter}{row}" s="{numbers[style]}"><v>{value}</v></c>'
            if not isinstance(value, str)
            else f'<c r="{letter}{row}" s="{numbers[style]}" t="s"><v>{texts[value]}</v></c>'
            if value
            else f'<c r="{letter}{row}" s="{numbers[style]}"/>'
            for letter, value, style in zip(_LETTERS, values, styles, strict=False)
            if value is not None
        ]
        fixed = f' ht="{height}" customHeight="1"' if height else ""
        self.rows.append(f'<row r="{row}"{fixed}>{"".join(cells)}</row>')

    def add_across(self, text: str, height: float) -> None:
        self.add([text], [WRAPPED], height)
        self.merged.append(len(self.rows))

    def span(self, first: int, last: int, pin: str = "") -> str:
        return f"{pin}A{pin}{first}:{pin}{_LETTERS[len(self.widths) - 1]}{pin}{last}"

    def xml(self) -> str:
        top, last, frozen, sieve, ruled = self.header, len(self.rows), "", "", ""
        if top:
            frozen = (
                f'<pane ySplit="{top}" topLeftCell="A{top + 1}" activePane="bottomLeft" '
                'state="frozen"/><selection pane="bottomLeft"/>'
            )
            sieve = f'<autoFilter ref="{self.span(top, last)}"/>'
            ruled = (
                f'<conditionalFormatting sqref="{self.span(top + 1, last)}">'
                '<cfRule type="notContainsErrors" dxfId="0" priority="1">'
                f"<formula>NOT(ISERROR(A{top + 1}))</formula></cfRule></conditionalFormatting>"
            )
        columns = "".join(
            f'<col min="{n}" max="{n}" width="{width + CELL_PADDING:.2f}" customWidth="1"/>'
            for n, width in enumerate(self.widths, start=1)
        )
        merged = [f'<mergeCell ref="{self.span(row, row)}"/>' for row in self.merged]
        breaks = [f'<brk id="{row}" max="16383" man="1"/>' for row in self.breaks[:MOST_BREAKS]]
        manual = f' manualBreakCount="{len(breaks)}"'
        return (
            f'<worksheet {_MAIN}><sheetPr><pageSetUpPr fitToPage="1"/></sheetPr>'
            f'<dimension ref="{self.span(1, last)}"/><sheetViews><sheetView showGridLines="0" '
            f'tabSelected="{self is self.book.pages[0]:d}" workbookViewId="0">{frozen}</sheetView>'
            f'</sheetViews><sheetFormatPr defaultRowHeight="15"/><cols>{columns}</cols>'
            f"<sheetData>{''.join(self.rows)}</sheetData>"
            f"{sieve}{_counted('mergeCells', merged)}{ruled}"
            '<pageMargins left="0.5" right="0.5" top="0.5" bottom="0.5" header="0.3" '
            'footer="0.25"/><pageSetup paperSize="9" fitToHeight="0" '
            f'orientation="{"portrait" if self.portrait else "landscape"}"/>'
            "<headerFooter><oddFooter>&amp;CConfidential. Page &amp;P of &amp;N</oddFooter>"
            f"</headerFooter>{_counted('rowBreaks', breaks, manual)}<ignoredErrors>"
            '<ignoredError sqref="A1:C1048576" numberStoredAsText="1"/></ignoredErrors></worksheet>'
        )


class Workbook:
    """It is made in memory, so that no id lies in a temporary folder."""

    def __init__(self) -> None:
        self.pages: list[Page] = []
        # Each is numbered when it is first used.
        self.texts: dict[str, int] = defaultdict(count().__next__)
        self.styles: dict[Style, int] = defaultdict(count(1).__next__, {PLAIN: 0})

    def page(self, name: str, widths: Sequence[float], *, portrait: bool = False) -> Page:
        self.pages.append(Page(self, name, widths, portrait=portrait))
        return self.pages[-1]

    def write(self, stream: IO[bytes]) -> None:
        texts = "".join(f'<si><t xml:space="preserve">{_spelt(t)}</t></si>' for t in self.texts)
        parts = [
            *(("worksheet", f"sheet{n}.xml", page.xml()) for n, page in enumerate(self.pages, 1)),
            ("styles", "styles.xml", _styles(*self.styles)),
            ("sharedStrings", "sharedStrings.xml", f"<sst {_MAIN}>{texts}</sst>"),
        ]
        types = "".join(
            f'<Override PartName="/xl/{name}" '
            f'ContentType="{_TYPE}officedocument.spreadsheetml.{kind}+xml"/>'
            for kind, name, _ in [("sheet.main", "workbook.xml", ""), *parts]
        )
        files = {
            "[Content_Types].xml": (
                f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
                f'ContentType="{_TYPE}package.relationships+xml"/>'
                f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>'
            ),
            "_rels/.rels": _relationships([("officeDocument", "xl/workbook.xml", "")]),
            "xl/workbook.xml": self._contents(),
            "xl/_rels/workbook.xml.rels": _relationships(parts),
            **{f"xl/{name}": xml for _, name, xml in parts},
        }
        with ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for name, xml in files.items():
                archive.writestr(name, f'<?xml version="1.0" encoding="UTF-8"?>\n{xml}')

    def _contents(self) -> str:
        sheets, names = "", ""
        for n, page in enumerate(self.pages):
            sheets += f'<sheet name="{escape(page.name)}" sheetId="{n + 1}" r:id="rId{n + 1}"/>'
            if page.header:
                sheet, listed = escape(page.name), page.span(page.header, len(page.rows), "$")
                names += (
                    f'<definedName name="_xlnm._FilterDatabase" localSheetId="{n}" hidden="1">'
                    f"'{sheet}'!{listed}</definedName>"
                    f'<definedName name="_xlnm.Print_Titles" localSheetId="{n}">'
                    f"'{sheet}'!$1:${page.header}</definedName>"
                )
        return (
            f'<workbook {_MAIN} xmlns:r="{_RELATED}"><bookViews><workbookView/></bookViews>'
            f"<sheets>{sheets}</sheets><definedNames>{names}</definedNames></workbook>"
        )


def _spelt(text: str) -> str:
    return escape(_UNSPELT.sub(lambda c: f"_x{ord(c[0]):04X}_", text[:LONGEST_TEXT]), quote=False)


def _counted(tag: str, children: list[str], more: str = "") -> str:
    return f'<{tag} count="{len(children)}"{more}>{"".join(children)}</{tag}>' if children else ""


def _relationships(parts: list[tuple[str, str, str]]) -> str:
    links = "".join(
        f'<Relationship Id="rId{n}" Type="{_RELATED}/{kind}" Target="{name}"/>'
        for n, (kind, name, _) in enumerate(parts, start=1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{links}</Relationships>'


def _border(rule: str, colour: str = "000000") -> str:
    sides = (
        f'<{side} style="thin"><color rgb="FF{colour}"/></{side}>' if side == rule else f"<{side}/>"
        for side in ("left", "right", "top", "bottom")
    )
    return f"<border>{''.join(sides)}</border>"


@lru_cache
def _styles(*styles: Style) -> str:
    """Each has its own font, fill and border. Excel keeps the first two fills for itself."""
    fonts, borders, formats = [], [], []
    fills = [f'<fill><patternFill patternType="{kind}"/></fill>' for kind in ("none", "gray125")]
    for n, style in enumerate(styles):
        fonts.append(
            f'<font>{"<b/>" * style.bold}<sz val="{style.size}"/><name val="Calibri"/>'
            '<family val="2"/></font>'
        )
        borders.append(_border(style.rule))
        if style.fill:
            colour = f'<fgColor rgb="FF{style.fill}"/><bgColor indexed="64"/>'
            fills.append(f'<fill><patternFill patternType="solid">{colour}</patternFill></fill>')
        formats.append(
            f'<xf numFmtId="{9 if style.per_cent else 0}" fontId="{n}" borderId="{n}" xfId="0" '
            f'fillId="{len(fills) - 1 if style.fill else 0}" applyNumberFormat="1" applyFont="1" '
            'applyFill="1" applyBorder="1" applyAlignment="1"><alignment vertical="top" '
            f'horizontal="{"right" if style.right else "general"}" wrapText="{style.wrap:d}"/></xf>'
        )
    groups = {
        "fonts": fonts,
        "fills": fills,
        "borders": borders,
        "cellStyleXfs": ['<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>'],
        "cellXfs": formats,
        "cellStyles": ['<cellStyle name="Normal" xfId="0" builtinId="0"/>'],
        "dxfs": [f"<dxf>{_border('bottom', 'C8C8C8')}</dxf>"],  # between a list's rows
    }
    return f"<styleSheet {_MAIN}>{''.join(map(_counted, groups, groups.values()))}</styleSheet>"
