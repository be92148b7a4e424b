"""The forms of `export` that fill a folder."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import IO

import pandas as pd
import typer

from rt_platform.engine.export_folder import current_tables, replace_files, split
from rt_platform.engine.exporting import WRITERS, record_export, write_parquet
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.results import read_table
from rt_platform.errors import PlatformError


def export_by(
    resolver: Resolver,
    table: str,
    frame: pd.DataFrame,
    by: Sequence[str],
    folder: Path,
    file_format: str | None,
) -> None:
    for_principals = table == "school_lists" and not {"school_id", "class_id"}.isdisjoint(by)
    suffix = f".{file_format or ('xlsx' if for_principals else 'csv')}"
    write = WRITERS[suffix]
    if for_principals and suffix == ".xlsx":
        from rt_platform.reports.screener.workbook import write_school_workbook

        write = partial(write_school_workbook, simulated=resolver.periods.policy.simulated)
    files = {stem + suffix: partial(write, rows) for stem, rows in split(frame, by).items()}
    replace_files(folder, f"{table} by {', '.join(by)} as {suffix}", files, resolver.workspace)
    _report(resolver, [folder / name for name in files], folder, f"{table} by {', '.join(by)}")


def export_all(resolver: Resolver, within: str | None, folder: Path) -> None:
    def write(table: str, stream: IO[bytes]) -> None:
        write_parquet(read_table(resolver, table, within, warn=False), stream)

    files = {f"{name}.parquet": partial(write, name) for name in current_tables(resolver, within)}
    replace_files(folder, "all", files, resolver.workspace)
    _report(resolver, [folder / name for name in files], folder, "every table")


def _report(resolver: Resolver, paths: list[Path], folder: Path, what: str) -> None:
    if not (n_files := len(paths)):
        raise PlatformError("There are no current rows to write. `rt-platform status` says why.")
    record_export(resolver, paths, what)
    typer.echo(f"Wrote {n_files} file{'s' * (n_files > 1)} to {folder}.")
