"""What each school's workbook says, as plain values. A workbook changes only when these do."""

import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rt_platform.achievement.tables import AT_RISK, HIGH_RISK, LOW_RISK
from rt_platform.analysis.screener import list_tables as listed
from rt_platform.analysis.screener.lists import FEWEST_ELSEWHERE, like_children
from rt_platform.engine.export_records import STUDENT_HEADER
from rt_platform.reports import names
from rt_platform.reports.response_times.profiles import NAMES as PROFILE_NAMES
from rt_platform.reports.screener import workbook_wording as wording

NAME, BAND, CHANGE, PROFILE_NOTE = "Name", "Band", "Since last time", "What the profile means"
_ALWAYS = ("Class", "Year level", STUDENT_HEADER, BAND, "Caution", "Second look")


class Sheet(NamedTuple):
    """One term's list."""

    term: str
    remarks: list[str]
    columns: dict[str, list[str]]  # by header
    page_starts: list[int]  # the rows at which a class begins


class Standing(NamedTuple):
    """One term of a school beside all schools."""

    term: str
    rows: list[list[Any]]  # under wording.SUMMARY_HEADER
    remarks: list[str]


class Book(NamedTuple):
    school: str
    sheets: list[Sheet]  # the latest first
    standings: list[Standing]


def books(
    rows: pd.DataFrame,
    files: Mapping[str, np.ndarray],
    everyone: pd.DataFrame,
    child_names: pd.Series,
    *,
    simulated: bool,
) -> dict[str, Book]:
    """A workbook for each of `files`, which gives its positions in these rows of school_lists.

    `everyone` has all schools' lists for these terms and the earlier ones.
    """
    rows, everyone = _with_result(rows.reset_index(drop=True)), _with_result(everyone)
    cells, page = _cells(rows, child_names), _page(rows)
    columns = {name: _texts(cells[name]) for name in cells}
    history = _History(everyone, rows["student_id"])
    facts = _facts(rows, page)
    place, standings = _places(rows, cells, page), _standings(everyone, rows["term"].unique())

    def sheet(at: np.ndarray) -> Sheet:
        term, pages, shown = facts["term"][at[0]], facts["page"][at], {}
        for name, column in columns.items():
            if any(values := column[at].tolist()) or name in _ALWAYS:
                shown[name] = values
            if name == CHANGE:
                shown |= history.columns(at, before=term)
        remarks = [wording.SIMULATED] * simulated + _remarks({k: v[at] for k, v in facts.items()})
        starts = np.flatnonzero(np.r_[True, pages[1:] != pages[:-1]])
        return Sheet(_title(term), remarks, shown, starts.tolist())

    def book(at: np.ndarray) -> Book:
        at = at[np.argsort(place[at])]
        school, terms = facts["school"][at[0]], facts["term"][at]
        latest_first = sorted(set(terms), reverse=True)
        return Book(
            school,
            [sheet(at[terms == term]) for term in latest_first],
            [standings[school, term] for term in latest_first],
        )

    return {name: book(at) for name, at in files.items()}


class _History:
    """The band of each row's child in every term, at a byte each."""

    words = np.array(["", *wording.SHORT_BANDS.values()], dtype=object)

    def __init__(self, everyone: pd.DataFrame, ids: pd.Series) -> None:
        self.child, children = ids.factorize()
        term, terms = everyone["term"].factorize(sort=True)
        self.terms = list(terms)
        self.bands = np.zeros((len(children) + 1, len(terms)), np.int8)  # the last is for others
        band = pd.Index(list(wording.SHORT_BANDS)).get_indexer(everyone["band"]) + 1
        self.bands[children.get_indexer(everyone["student_id"]), term] = band

    def columns(self, at: np.ndarray, before: str) -> dict[str, list[str]]:
        """For each earlier term in which any of these rows' children had one, the latest first."""
        bands = self.bands[self.child[at], : bisect_left(self.terms, before)]
        return {
            _title(self.terms[term]): self.words[bands[:, term]].tolist()
            for term in np.flatnonzero(bands.any(axis=0))[::-1]
        }


@cache
def _title(term: str) -> str:
    return f"{names.term(term)}, {term[:4]}"


def _with_result(rows: pd.DataFrame) -> pd.DataFrame:
    """Add each child's key in wording.RESULTS. A list from an earlier release has no status."""
    unbanded = rows["status"].mask(rows["reason"].isin(listed.TOO_FEW), wording.NO_BAND)
    unbanded = unbanded.fillna(
        rows["not_assessed"].map({True: listed.NOT_ASSESSED, False: wording.NO_BAND})
    )
    return rows.assign(
        result=rows["band"].fillna(unbanded), school=rows["school_id"].fillna(wording.NO_SCHOOL)
    )


def _spelt(values: pd.Series, spell: Any) -> pd.Series:
    codes, distinct = values.factorize()
    spellings = pd.array(list(map(spell, distinct)), dtype="str")
    return pd.Series(spellings.take(codes, allow_fill=True), values.index)


def _texts(values: pd.Series) -> np.ndarray:
    """Python's strings, with "" for a blank. Rows that are alike share one."""
    codes, distinct = values.factorize()
    return np.append(distinct.to_numpy(object), "")[codes]


def _cells(rows: pd.DataFrame, child_names: pd.Series) -> pd.DataFrame:
    """Every column that a sheet may have, in order, but for the earlier terms' bands."""
    ids, at_risk = rows["student_id"], rows["band"].isin(AT_RISK)
    was_at_risk, run = rows["band_before"].isin(AT_RISK), rows["terms_at_risk"].fillna(0)
    change = pd.Series(None, rows.index, dtype="str").case_when(
        [
            ((run > 1).astype(bool), _spelt(run, wording.AGAIN.label.format)),
            (at_risk & (rows["band_before"] == LOW_RISK), wording.NEWLY.label),
            (was_at_risk & (rows["band"] == LOW_RISK), wording.NO_LONGER.label),
            (was_at_risk & rows["band"].isna(), wording.LAST_TIME.label),
        ]
    )
    # A mark was made against M0's band, and says nothing of another.
    is_marked = rows["second_look"].fillna(False) & (rows["band_source"] != listed.FROM_RISK)
    looks = {True: wording.MAY_BE_STRONGER.label, False: wording.MAY_NEED_SUPPORT.label}
    profile = _spelt(
        rows["profile"], lambda text: "; ".join(PROFILE_NAMES[p] for p in text.split("; "))
    )
    return pd.DataFrame(
        {
            "Class": rows["class_id"].mask(~rows["on_roster"].fillna(True), wording.NOT_ON_ROSTER),
            "Year level": _spelt(rows["year_level"], names.level),
            STUDENT_HEADER: ids,
            NAME: ids.map(child_names),
            BAND: _spelt(rows["result"], lambda code: wording.RESULTS[code].label),
            CHANGE: change,
            "Caution": _spelt(rows["caution"], lambda code: wording.CAUTIONS[code].label),
            "Second look": at_risk.map(looks).where(is_marked),
            "Profile": profile + " (" + rows["profile_families"] + ")",
            PROFILE_NOTE: rows["meaning"]
            + " "
            + rows["teacher_action"]
            + " "
            + rows["misuse_warning"],
        },
        dtype="str",
    )


def _page(rows: pd.DataFrame) -> pd.Series:
    """Each class has a page, class 2 before class 10. Then come the classless, by year level."""
    padded = _spelt(rows["class_id"], lambda text: re.sub(r"\d+", lambda n: n[0].zfill(20), text))
    classless = rows["year_level"].where(rows["on_roster"].fillna(True), "~")
    return ("0" + padded + rows["class_id"]).fillna("1" + classless)


def _places(rows: pd.DataFrame, cells: pd.DataFrame, page: pd.Series) -> np.ndarray:
    """Each row's rank. On a page, those who have been at risk for longest come first."""
    keys = pd.DataFrame(
        {
            "page": page,
            "run": -rows["terms_at_risk"].fillna(0),
            "result": pd.Index(list(wording.RESULTS)).get_indexer(rows["result"]),
            "is_unchanged": cells[CHANGE].isna(),
            "is_unmarked": cells["Second look"].isna(),
            "name": cells[NAME].str.lower(),
            "id_length": rows["student_id"].str.len(),
            "id": rows["student_id"],
        }
    )
    return np.argsort(keys.sort_values(list(keys)).index.to_numpy())


def _facts(rows: pd.DataFrame, page: pd.Series) -> dict[str, np.ndarray]:
    """What a sheet's pages and remarks are decided on."""
    provisional = rows["year_level"].where(rows["provisional"].fillna(False))
    texts = {"page": page, "provisional": _spelt(provisional, names.level)}
    texts |= {name: rows[name] for name in ("term", "school", "result")}
    return {name: _texts(values) for name, values in texts.items()} | {
        "is_from_risk": (rows["band_source"] == listed.FROM_RISK).to_numpy(),
        "has_roster": rows["on_roster"].notna().to_numpy(),
    }


def _remarks(facts: dict[str, np.ndarray]) -> list[str]:
    counts, provisional = Counter(facts["result"]), sorted(set(facts["provisional"]) - {""})
    tally = ", ".join(
        f"{counts[code]} {entry.label.lower()}"
        for code, entry in wording.RESULTS.items()
        if code in counts
    )
    remarks = {
        f"{counts.total()} listed: {tally}.": True,
        wording.ABOVE_THE_LIST: True,
        **{text: code in counts for code, text in wording.TO_DO.items()},
        wording.NO_RESULTS: counts.keys() == {listed.NOT_ASSESSED},
        wording.PROVISIONAL.format(" and ".join(provisional)): provisional,
        wording.FROM_RISK: facts["is_from_risk"].any(),
        wording.NO_ROSTER: not facts["has_roster"].any(),
    }
    return [text for text, applies in remarks.items() if applies]


def _standings(everyone: pd.DataFrame, terms: Any) -> dict[tuple[str, str], Standing]:
    """All schools appear as whole per cents, which one school's correction seldom moves."""
    rows = everyone[everyone["term"].isin(terms)]
    band = rows["band"]
    marks = {"listed": True, "banded": band.notna(), "at_risk": band.isin(AT_RISK)}
    marks |= {"high": band == HIGH_RISK} | {
        code: rows["result"] == code for code in wording.WAITING
    }
    own = rows.assign(**marks).groupby(["school", "term", "year_level"])[list(marks)].sum()
    system = own.groupby(["term", "year_level"]).transform("sum")
    system = system[system["banded"] - own["banded"] >= FEWEST_ELSEWHERE]
    table = own[["listed", "banded"]]
    for name in ("at_risk", "high"):
        table[name] = own[name]
        table[f"{name} here"] = (own[name] / own["banded"]).round(2)
        table[f"{name} in all"] = (system[name] / system["banded"]).round(2)
    table = table.join(own[list(wording.WAITING)]).astype(object)
    lines, remarks = defaultdict(list), defaultdict(list)
    for (school, term, level), *values in table.where(table.notna(), None).itertuples():
        lines[school, term].append([names.level(level), *values])
    for like in like_children(rows.assign(school_id=rows["school"])).itertuples():
        remarks[like.school_id, like.term] = _still_at_risk(like)
    return {key: Standing(_title(key[1]), lines[key], remarks[key]) for key in lines}


def _still_at_risk(like: Any) -> list[str]:
    own = wording.STILL.format(still=like.still, n=like.n, share=like.still / like.n)
    if math.isnan(like.expected):
        return [own]
    fewest = max(round(like.expected - 2 * like.sd), 0)
    most = min(round(like.expected + 2 * like.sd), like.n)
    return [own, wording.ELSEWHERE.format(share=like.expected / like.n, fewest=fewest, most=most)]
