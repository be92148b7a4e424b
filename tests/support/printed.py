"""A finished page as a reader is given it: its sentences, tables and figures, by section."""

import html
import re
from dataclasses import dataclass, field
from unittest.mock import patch

import pandas as pd

from rt_platform.reports import canvas
from rt_platform.reports.folder import page_name
from rt_platform.reports.tables import HEADINGS, PAGE_FILE
from support.reports import inputs_of

CLOSING = ("Lineage", "Assumptions")


def _all(pattern, source):
    return re.findall(pattern, source, re.DOTALL)


def _text(source):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", source)).split())


@dataclass
class Table:
    caption: str
    labels: list  # the headings of the columns that name a row
    rows: list  # each a dict of texts, by heading

    @classmethod
    def of(cls, source):
        headings = [_text(one) for one in _all(r'<th scope="col".*?</th>', source)]
        rows = [_all(r"<t[hd] .*?</t[hd]>", row) for row in _all(r"<tr.*?</tr>", source)[1:]]
        return cls(
            _text(_all(r"</strong>(.*?)</caption>", source)[0]),
            headings[: source.count('<th scope="col">')],
            [dict(zip(headings, map(_text, row), strict=True)) for row in rows],
        )


@dataclass
class Figure:
    description: str
    marks: pd.DataFrame  # all that is drawn

    @classmethod
    def of(cls, description, chart):
        """A chart's frame also has the exact columns that its marks were worked out from."""
        assert description.endswith(chart.describe())
        places = ["panel", "series", "label", "row", "x", "start", "end"]
        return cls(description, chart.data.filter([*places, "value", "lower", "upper", "text"]))

    @property
    def records(self):
        return self.marks.to_dict("records")


@dataclass
class Section:
    title: str
    sentences: list  # its paragraphs, and the findings that link to it
    tables: list
    figures: list


@dataclass
class Page:
    verdict: list = field(default_factory=list)
    sections: list = field(default_factory=list)
    asked: set = field(default_factory=set)  # the captions that have been looked up

    @classmethod
    def of(cls, source, charts):
        """`charts` are those that were drawn for it, in order."""
        charts, findings = iter(charts), _all(r'<li>(<strong>.*?)<a class="see".*?(\d+)"', source)
        verdict = _all(r'<section id="answer".*?</section>', source)[0]
        page = cls([_text(part) for _, part in _all(r"<(h2|p|li)>(.*?)</\1>", verdict)])
        for number, body in _all(r'<section id="section-(\d+)">(.*?)</section>', source):
            said = [text for text, link in findings if link == number]
            said += _all(r'<p(?: class="notice[^>]*)?>(.*?)</p>', body)
            section = Section(
                _text(_all(r"</span>(.*?)</h2>", body)[0]),
                [_text(one) for one in said],
                [Table.of(one) for one in _all(r"<table>.*?</table>", body)],
                [
                    Figure.of(_text(description), next(charts))
                    for description in _all(r'role="img" aria-label="([^"]*)"', body)
                ],
            )
            page.sections += [section] * (section.title not in CLOSING)
        return page

    @property
    def tables(self):
        return [table for section in self.sections for table in section.tables]

    @property
    def figures(self):
        return [figure for section in self.sections for figure in section.figures]

    @property
    def sentences(self):
        return [*self.verdict, *(one for section in self.sections for one in section.sentences)]

    def rows(self, caption):
        self.asked.add(caption)
        return [row for table in self.tables if caption in table.caption for row in table.rows]

    def marks(self, title):
        found = [one.records for one in self.figures if one.description.startswith(f"{title}. ")]
        return found[0] if found else []

    def said(self, pattern):
        return [found for text in self.sentences for found in re.findall(pattern, text)]


def built(site):
    """Each report's source and charts, as the rule now in force makes them, with nothing drawn."""
    made = {}
    for asset in HEADINGS:
        inputs = inputs_of(site, asset)
        with patch.object(canvas, "svg", return_value="") as drawing:
            source = inputs.recipe.build(inputs).files[PAGE_FILE].decode()
        made[asset] = source, [call.args[0] for call in drawing.call_args_list]
    return made


def pages_of(site, folder):
    """The files that a run left, each with the charts that were drawn in it."""
    return {
        asset: Page.of((folder / page_name(asset, "2025")).read_text(), charts)
        for asset, (_, charts) in built(site).items()
    }


def index_of(path):
    """Each question of an index, with its answer."""
    pairs = _all(r"<dt>(.*?)</dt>\s*<dd>(.*?)</dd>", path.read_text())
    return {question: _text(answer.replace("<li>", " ")) for question, answer in pairs}
