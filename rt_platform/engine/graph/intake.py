"""What the engine does around a build that reads the inbox."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.schema.result import Result
from rt_platform.base.store.hashing import hash_file
from rt_platform.base.store.receipt import Source
from rt_platform.engine.graph.consent import Withdrawals
from rt_platform.engine.graph.loader import BuildInputs
from rt_platform.engine.graph.periods import ROOT_ASSET
from rt_platform.engine.graph.register import write_register
from rt_platform.errors import ConsentError, InputError


def copies_of(
    files: Iterable[SourceFile], sources: Sequence[Source], folder: Path
) -> tuple[SourceFile, ...] | None:
    """Private copies, so that the bytes read are those in the receipt. None if they are not."""
    copies = []
    folder.mkdir(parents=True, exist_ok=True)
    for number, file in enumerate(files):
        copy = replace(file, path=folder / str(number))
        shutil.copyfile(file.path, copy.path)
        copies.append(copy)
    copied = [Source(name=copy.name, sha256=hash_file(copy.path)) for copy in copies]
    return tuple(copies) if copied == list(sources) else None


def without_doubtful_ids(inputs: BuildInputs, result: Result) -> Result:
    """Refuse a delivery with an id that may be a withdrawn child's, spelt another way.

    A file that is held or set aside must block nothing, so there such a child is left out instead.
    """
    withdrawals = inputs.resolver.withdrawals
    if not inputs.met or not withdrawals.hashes:
        return result
    in_one_term = inputs.recipe.name == ROOT_ASSET
    withdrawals = withdrawals.having_met(pd.concat(inputs.met), in_one_term=in_one_term)
    tables = dict(result.tables)
    try:
        for name, rows in result.tables.items():
            if inputs.resolver.catalogue.tables[name].unjudged:
                tables[name] = rows = rows[~withdrawals.respelt(rows["student_id"])]
            if {"student_id", "source_file", "source_row"} <= set(rows.columns):
                withdrawals.refuse_respelt(rows)
                withdrawals.refuse_near_misses(rows["student_id"])
    except ConsentError as doubt:
        raise InputError(str(doubt)) from None
    return replace(result, tables=tables)


def register_matches(inputs: BuildInputs, *, accepted: bool) -> None:
    """Note which list rows have now met their child, who will never be in the store."""
    workspace = inputs.resolver.workspace
    if not inputs.met or not inputs.resolver.withdrawals.hashes:
        return
    in_one_term = accepted and inputs.recipe.name == ROOT_ASSET
    with workspace.store.lock():
        met = Withdrawals.read(workspace).having_met(pd.concat(inputs.met), in_one_term=in_one_term)
        write_register(workspace, met.register)
