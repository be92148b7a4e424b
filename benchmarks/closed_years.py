"""What `status` and a tick of the inbox sensor cost with one closed year, and with ten.

Give it a finished demo. The other nine years are copies of that one's versions under other names.
"""

import re
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow.compute as pc
import pyarrow.parquet as pq
import typer

from benchmarks.cost import cost_of, measured
from rt_platform.assets.hosting.instance import open_instance
from rt_platform.assets.wiring.automation import NOTHING_DUE, Cursor, tick
from rt_platform.base.store.hashing import hash_file
from rt_platform.base.store.pins import Pin, PinKind
from rt_platform.base.store.receipt import Receipt
from rt_platform.base.store.store import Store
from rt_platform.base.store.version import RECEIPT
from rt_platform.workspace import Workspace

YEAR, REPEATS = "2025", 5


def move_rows(file: Path, year: str) -> str:
    """Or each child would be in a term ten times over. Gives the file's new hash."""
    if file.suffix == ".parquet" and "term" in (rows := pq.read_table(file)).column_names:
        terms = pc.replace_substring(rows["term"].cast("string"), YEAR, year)
        at = rows.column_names.index("term")
        pq.write_table(rows.set_column(at, "term", terms.cast(rows["term"].type)), file)
    return hash_file(file)


def copy_year(store: Store, year: str) -> None:
    pin = Pin.read(store.pin_path(PinKind.CLOSED, YEAR))
    versions = {}
    for place, pinned in pin.versions.items():
        asset, partition = place.split("/")
        source, partition = store.folder(asset, partition) / str(pinned), year + partition[4:]
        key = year + str(pinned)[4:]
        folder = shutil.copytree(source, store.folder(asset, partition) / key)
        receipt = Receipt.read(folder / RECEIPT)
        basis = receipt.basis.model_copy(update={"partition": partition})
        files = {name: move_rows(folder / name, year) for name in receipt.files}
        copied = receipt.model_copy(update={"key": key, "basis": basis, "files": files})
        copied.write(folder / RECEIPT)
        store.update_pointer(asset, partition, published=key)
        versions[f"{asset}/{partition}"] = key
    text = pin.model_dump_json().replace(f'"{YEAR}', f'"{year}').replace(f"/{YEAR}", f"/{year}")
    store.save_pin(Pin.model_validate_json(text).model_copy(update={"versions": versions}))


def command(workspace: Workspace, *words: str) -> float:
    return cost_of(sys.executable, "-m", "rt_platform", *words, "-w", workspace.root)["CPU-seconds"]


def costs(workspace: Workspace) -> dict[str, float]:
    command(workspace, "run")
    cursor = Cursor()
    with open_instance(workspace) as instance:

        def timed() -> float:
            with measured() as cost:
                outcome = tick(instance, workspace, cursor, {})
            if outcome != NOTHING_DUE:
                sys.exit(f"The sensor is not at rest: {outcome}")
            return cost.cpu_sec

        first, idle = timed(), min(timed() for _ in range(REPEATS))
    status = min(command(workspace, "status") for _ in range(REPEATS))
    return {"status": status, "the sensor's first tick": first, "its later ticks": idle}


def main(demo: Path) -> None:
    with TemporaryDirectory() as folder:
        workspace = Workspace(shutil.copytree(demo, Path(folder, "demo")))
        policy = workspace.policy_path.read_text()
        workspace.policy_path.write_text(re.sub(r"(?m)^settle_sec = .*", "settle_sec = 0", policy))
        command(workspace, "run")
        command(workspace, "close", YEAR)
        one = costs(workspace)
        for year in range(int(YEAR) - 9, int(YEAR)):
            copy_year(workspace.store, str(year))
        print(pd.DataFrame({"one year": one, "ten years": costs(workspace)}).round(3))


if __name__ == "__main__":
    typer.run(main)
