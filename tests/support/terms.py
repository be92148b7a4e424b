"""Small simulated exports, for tests of the platform rather than of the statistics."""

from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from support.workspaces import Site

ID_MARK = "KID-9Z"  # every planted id starts so, and nothing else does
ITEMS = 8
TERM_ASSETS = ("rounding_bounds", "live_bands")


def child(number):
    return f"{ID_MARK}{number:04d}"


def export(numbers=range(40), *, year_level="foundation", school="north", seed=0):
    """Every child answers every item of one timed probe."""
    rng = np.random.default_rng([seed, numbers[0]])
    shape = (len(numbers), ITEMS)
    theta, speed = rng.normal(size=(2, len(numbers), 1))
    log_time = np.linspace(1.4, 2, ITEMS) - 0.3 * speed + rng.normal(0, 0.4, shape)
    correct = rng.logistic(size=shape) < theta + np.linspace(1.5, -0.5, ITEMS)
    return pd.DataFrame(
        {
            "student_id": np.repeat([child(number) for number in numbers], ITEMS),
            "school_id": school,
            "year_level": year_level,
            "probe": "MQ1-10",
            "item_id": np.tile([f"q{item}" for item in range(1, ITEMS + 1)], len(numbers)),
            "position": np.tile(np.arange(1, ITEMS + 1), len(numbers)),
            "score": correct.ravel().astype(int),
            "rt": np.exp(log_time).round().clip(1).ravel().astype(int),
        }
    )


def with_cell(rows, row, column, value):
    changed = rows.astype({column: object})
    changed.loc[row, column] = value
    return changed


def one_term(root):
    """2025-T3, with a school of Foundation children and a school of Year 1 children."""
    site = Site.empty(root)
    site.deliver("responses/2025-T3/north.csv", export())
    site.deliver("responses/2025-T3/south.csv", year1_export())
    return site


def one_of_everything(root):
    """The least simulated year that exercises every asset: one term of one year level."""
    return Site.simulated(root, students=150, year_levels=("year1",), terms=("2025-T4",))


def year1_export():
    return export(range(100, 140), year_level="year1", school="south")


def rebuilt(site, *assets, expect=0, by=Site.build):
    """Build, and give the (asset, partition) of each version that was added."""
    before = site.versions()
    by(site, *assets, expect=expect)
    return {version[:2] for version in site.versions() - before}


def files_that_mention(folder, text):
    """Every file under a folder with this text, or one of these, in its bytes or Parquet cells."""
    texts = [text] if isinstance(text, str) else text
    return [
        path
        for path in folder.rglob("*")
        if path.is_file() and any(map(_contents(path).__contains__, map(str.encode, texts)))
    ]


def _contents(path):
    content = path.read_bytes()
    return content + _text_cells(content) if path.suffix == ".parquet" else content


@lru_cache(maxsize=4096)
def _text_cells(content):
    """Dictionaries too: one can keep a value that no row has."""
    try:
        columns = pq.ParquetFile(pa.BufferReader(content)).read().columns
    except pa.ArrowInvalid:
        return b""  # a test has damaged it
    chunks = (chunk for column in columns for chunk in column.chunks)
    values = (getattr(chunk, "dictionary", chunk) for chunk in chunks)
    return str([v.to_pylist() for v in values if not pa.types.is_primitive(v.type)]).encode()
