"""What a workbook's XML says of how its cells look. The library that reads values drops it."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, cached_property
from posixpath import basename, dirname, join, normpath
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

from rt_platform.base.inputs.formats import BUILT_IN, changes_meaning
from rt_platform.base.inputs.limits import MAX_WORKBOOK_CELLS

_TRUE = ("1", "true")
_TAIL_BYTES = 2**16


@dataclass
class Markup:
    """Of one sheet. Rows are numbered from 1, and places in a row from 0."""

    hidden: set[int] = field(default_factory=set)
    # By row: each place with a format that changes a value's meaning, and the format.
    formats: dict[int, list[tuple[int, str]]] = field(default_factory=lambda: defaultdict(list))
    # By row: each place with a formula, and whether its result is text, which may be empty.
    formulas: dict[int, list[tuple[int, bool]]] = field(default_factory=lambda: defaultdict(list))
    height: int = 0  # no value lies beyond these
    width: int = 0


@dataclass(frozen=True)
class Package:
    """The parts of an .xlsx file. Elements are found in any namespace, as Strict has its own."""

    archive: ZipFile

    @cached_property
    def _members(self) -> dict[str, str]:
        return {name.replace("\\", "/").lower(): name for name in self.archive.namelist()}

    def _tree(self, path: str) -> ElementTree.Element:
        member = self._members.get(path.lower())
        return ElementTree.fromstring(self.archive.read(member) if member else "<absent/>")

    def _related(self, path: str) -> dict[str, str]:
        """The path of each part that this one refers to, by the link's id and by its type."""
        links = self._tree(join(dirname(path), "_rels", f"{basename(path)}.rels"))
        return {
            key: normpath(join("/", dirname(path), link.attrib["Target"])).lstrip("/")
            for link in links
            for key in (link.attrib["Id"], basename(link.attrib["Type"]))
        }

    @cached_property
    def _book(self) -> str:
        return self._related("").get("officeDocument", "xl/workbook.xml")

    @cached_property
    def is_calculated(self) -> bool:
        """A writer that cannot calculate stores 0 for each formula, and asks the reader to."""
        return not any(
            asks.get("fullCalcOnLoad") in _TRUE or asks.get("calcCompleted", "1") not in _TRUE
            for asks in self._tree(self._book).iterfind("{*}calcPr")
        )

    @cached_property
    def _formats(self) -> dict[str, str]:
        """By the number of the style. One that the workbook does not list shows as General."""
        styles = self._tree(self._related(self._book).get("styles", "xl/styles.xml"))
        own = styles.iterfind("{*}numFmts/{*}numFmt")
        codes = BUILT_IN | {each.get("numFmtId", ""): each.get("formatCode", "") for each in own}
        used = (codes.get(xf.get("numFmtId", ""), "") for xf in styles.iterfind("{*}cellXfs/{*}xf"))
        return {str(n): code for n, code in enumerate(used) if changes_meaning(code)}

    @cached_property
    def _sheets(self) -> list[str]:
        paths, sheets = self._related(self._book), self._tree(self._book).iterfind(".//{*}sheet")
        links = (next(v for k, v in s.items() if re.search(r"(^|\})id$", k)) for s in sheets)
        return [paths.get(link, "") for link in links]

    def markup(self, index: int) -> Markup:
        """Parsing costs three times what the values do, so a search first shows if it is needed."""
        xml = self.archive.read(self._members[self._sheets[index].lower()])
        marks = [rb"hidden=.[1t]", rb" ht=.0[\"']", rb"f>"]
        marks += [rb"s=.(%b)[\"']" % "|".join(self._formats).encode()] if self._formats else []
        last = re.search(rb'(?s).* r="[A-Z]+(\d+)"', xml[-_TAIL_BYTES:])
        if last and "0" not in self._formats and not any(re.search(mark, xml) for mark in marks):
            far = {"Z", *map(bytes.decode, set(re.findall(rb' r="([A-Z]{2,})', xml)))}
            most = Markup(height=int(last[1]), width=max(map(_place, far)) + 1)
            if most.height * most.width <= MAX_WORKBOOK_CELLS:
                return most
        return self._parsed(xml)

    def _parsed(self, xml: bytes) -> Markup:
        found, formats = Markup(), self._formats
        row, place = 0, -1
        cell: dict[str, str] = {}

        def opened(tag: str, attributes: dict[str, str]) -> None:
            nonlocal row, place, cell
            tag = local_name(tag)
            if tag == "c":
                cell, place = attributes, place + 1
                if reference := cell.get("r"):
                    letters = reference.rstrip("0123456789")
                    row, place = int(reference[len(letters) :]), place_of(letters)
            elif tag == "v" or tag == "is":
                if row > found.height:
                    found.height = row
                if place >= found.width:
                    found.width = place + 1
                if formats and (code := formats.get(cell.get("s", "0"))):
                    found.formats[row].append((place, code))
            elif tag == "f" and place >= 0:
                found.formulas[row].append((place, cell.get("t") == "str"))
            elif tag == "extLst":  # a validation there has formulas, which are in no cell
                place = -1
            elif tag == "row":
                row, place = int(attributes.get("r", row + 1)), -1
                if attributes.get("hidden") in _TRUE or attributes.get("ht") == "0":
                    found.hidden.add(row)

        local_name, place_of = cache(lambda tag: tag.rpartition(":")[2]), cache(_place)
        parser = expat.ParserCreate()
        parser.StartElementHandler = opened
        parser.Parse(xml, True)
        return found


def _place(letters: str) -> int:
    return 26 * (_place(letters[:-1]) + 1) + ord(letters[-1].upper()) - ord("A") if letters else -1
