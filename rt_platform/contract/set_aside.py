"""The rows that the policy sets aside. A whole file may well be unreadable."""

import io
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from rt_platform.base.inputs import cells, limits
from rt_platform.base.inputs.batch import SOURCE_COLUMN, Source
from rt_platform.base.inputs.delivery import read_part
from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.inputs.unpacking import Part, opening, unpacked
from rt_platform.base.inputs.wanted import Wanted
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.template import toml_value
from rt_platform.contract.tables import PARTS_SET_ASIDE
from rt_platform.errors import InputError, PolicyError

WHO = ["student_id", "year_level", "school_id"]


def parts_set_aside(
    rows: pd.DataFrame, delivered: pd.DataFrame, policy: Policy, term: str, *, has_classes: bool
) -> tuple[np.ndarray, pd.DataFrame]:
    """The rows that entries other than whole files take, and the table responses.set_aside.

    `rows` have their schools and classes. An entry may also name a probe or a year level as it
    was `delivered`, since the policy may have no name for it.
    """
    taken, listed = np.zeros(len(rows), dtype=bool), []
    files = set(rows["source_file"].cat.categories)
    for number, entry in enumerate(policy.responses.set_aside, start=1):
        is_sheet = entry.file in files  # any other whole file was never read
        if not entry.is_for(term) or (entry.file and not entry.parts and not is_sheet):
            continue
        if entry.class_id and len(rows) and not has_classes:
            raise PolicyError(
                f"policy.toml, responses.set_aside entry {number}: it names a class, and no child "
                f"of {term} has one. Deliver a roster with class_id, or name the file or school."
            )
        as_delivered = rows.assign(probe=delivered["probe"], year_level=delivered["year_level"])
        covered = entry.covers(rows, term) | entry.covers(as_delivered, term)
        taken |= covered.to_numpy()
        keys = entry.model_dump(exclude={"reason", "approved_by"}, exclude_none=True)
        listed.append(
            (number, toml_value(keys)[1:-1], covered.sum(), entry.reason, entry.approved_by)
        )
    return taken, pd.DataFrame(listed, columns=PARTS_SET_ASIDE.column_names)


def rows_set_aside(
    files: Sequence[SourceFile], names: Collection[str], wanted: Wanted
) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Each table that is set aside: the policy's name for it, its own, and its rows' places.

    The places have WHO too, as far as it can be read.
    """
    any_column = replace(wanted, required=(), optional=wanted.names, lenient=wanted.names)
    for file in files:
        if not any(f"{name}/".startswith(f"{file.name}/") for name in names):
            continue
        try:
            with unpacked(file) as parts:
                for part in parts:
                    if listed := [name for name in (part.name, file.name) if name in names]:
                        yield from ((listed[0], *each) for each in _places(part, any_column))
        except InputError:
            yield file.name, file.name, pd.DataFrame({"source_row": np.empty(0, np.int64)})


def _places(part: Part, wanted: Wanted) -> Iterator[tuple[str, pd.DataFrame]]:
    try:
        sources = read_part(part, wanted)
    except InputError:
        yield part.name, pd.DataFrame({"source_row": _lines_after_the_first(part)})
        return
    for source in sources:
        rows = np.concatenate([np.empty(0, np.int64), *(batch.rows for batch in source.batches)])
        places = pd.DataFrame({"source_row": rows})
        if len(rows):
            places = places.assign(**{name: cells.tidy_ids(_text(source, name)) for name in WHO})
            if source.header.items:
                places[SOURCE_COLUMN] = _text(source, SOURCE_COLUMN)
        yield source.name, places


def _text(source: Source, name: str) -> pd.Series:
    if name not in source.batches[0].columns:
        return pd.Series(source.header.values.get(name, ""), range(source.n_rows), "string")
    pieces = [batch.columns[name].to_pandas().astype("string") for batch in source.batches]
    return pd.concat(pieces, ignore_index=True)


def _lines_after_the_first(part: Part) -> np.ndarray:
    if part.is_text:
        with suppress(InputError), opening(part.name):
            limits.hold_rows(part.name, part.lines[0])
            # Latin-1 decodes any bytes, and only the line ends matter here.
            with io.TextIOWrapper(part.open(), encoding="latin-1") as lines:
                filled = (n for n, line in enumerate(lines, start=1) if line.strip("\0\r\n\t ,;"))
                return np.fromiter(filled, dtype=np.int64)[1:]
    return np.empty(0, np.int64)
