"""The cost of reading the same simulated responses in each form: python -m benchmarks.export_forms

It times what `responses` does before its checks. Give a number of rows, or it takes a million.
"""

import gzip
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.csv
from xlsxwriter import Workbook

from benchmarks.cost import measured
from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.policy.model import Policy
from rt_platform.contract.responses import build_responses

PROBES, LENGTH = ("AADD", "MNA0-100"), 25
ITEM = r"(?P<item_id>(?P<probe>.+)_\d+)"
LAYOUTS = [
    {"files": "wide", "wide": {"score": f"{ITEM}_score", "rt": f"{ITEM}_rt"}},
    {"files": r"(?P<year_level>Year \d) - (?P<probe>[\w-]+)"},
]
FORMS = ("plain", "gz", "zip", "by_test", "resits", "wide", "by_school", "workbook")
N_SCHOOLS, SHEET_ROWS = 1500, 500_000


def write_forms(folder: Path, n_rows: int) -> None:
    probes = np.repeat(PROBES, LENGTH)
    items = [f"{probe}_{n % LENGTH:03}" for n, probe in enumerate(probes)]
    shape, rng = (n_rows // len(items), len(items)), np.random.default_rng(1)
    cells = {"score": rng.integers(0, 2, shape), "rt": rng.integers(1, 30, shape)}
    children = {
        "student_id": pa.array(np.arange(shape[0]) + 100_000),
        "school_id": pa.array([f"school{n % N_SCHOOLS}" for n in range(shape[0])]),
        "year_level": pa.repeat("year1", shape[0]),
    }
    child, item = np.indices(shape).reshape(2, -1)
    long = pa.table(
        {name: column.take(child) for name, column in children.items()}
        | {"probe": pa.array(probes).take(item), "item_id": pa.array(items).take(item)}
        | {name: values.ravel() for name, values in cells.items()}
    )
    by_item = {f"{i}_{name}": cells[name][:, n] for name in cells for n, i in enumerate(items)}
    attempt = pa.array(1 + ((child % 50 == 0) & (item < 10)))
    tables = {
        "plain/a.csv": long,
        "resits/a.csv": long.append_column("attempt", attempt),
        "wide/wide.csv": pa.table(children | by_item),
    }
    for n, probe in enumerate(PROBES):
        rows = long.filter(item // LENGTH == n)
        tables[f"by_test/Year 1 - {probe}.csv"] = rows.drop_columns(["year_level", "probe"])
    for n in range(min(N_SCHOOLS, shape[0])):
        tables[f"by_school/{n}.csv"] = long.take(np.flatnonzero(child % N_SCHOOLS == n))
    for form in FORMS:
        (folder / form).mkdir()
    with Workbook(folder / "workbook/a.xlsx") as book:
        sheet, columns = book.add_worksheet(), long[:SHEET_ROWS].to_pydict()
        for place, (name, values) in enumerate(columns.items()):
            sheet.write_column(0, place, [name, *values])
    for name, table in tables.items():
        pyarrow.csv.write_csv(table, folder / name, pyarrow.csv.WriteOptions(quoting_style="none"))
    plain = folder / "plain/a.csv"
    with plain.open("rb") as text, gzip.open(folder / "gz/a.csv.gz", "wb", 1) as packed:
        shutil.copyfileobj(text, packed)
    with ZipFile(folder / "zip/a.zip", "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write(plain, plain.name)


def read(folder: Path) -> str:
    files = [SourceFile(f"2025-T1/{path.name}", path) for path in sorted(folder.iterdir())]
    policy = Policy.model_validate({"responses": {"layouts": LAYOUTS}})
    with measured() as cost:
        rows = build_responses(files, policy, lambda ids: ids.isin([])).tables["responses"]
    return f"{folder.name:9} {len(rows):,} rows {cost.cpu_sec:6.1f} CPU-s {cost.peak_mib:6.0f} MiB"


def main(n_rows: int) -> None:
    # A process for each, so that none inherits another's memory.
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with TemporaryDirectory() as folder, pool:
        pool.submit(write_forms, Path(folder), n_rows).result()
        for line in pool.map(read, [Path(folder, form) for form in FORMS]):
            print(line, flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
