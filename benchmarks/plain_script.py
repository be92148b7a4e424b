"""The rival of `benchmarks.nation`: what an analyst would write, with no gate but seven of GX's.

python benchmarks/plain_script.py WORKSPACE
"""

import os
import sys
from pathlib import Path

os.environ["GX_ANALYTICS_ENABLED"] = "false"

import great_expectations as gx
import pandas as pd
from great_expectations import expectations as expect


def main(root: Path) -> None:
    files = sorted(root.glob("inbox/responses/*/*.csv"))
    rows = pd.concat(pd.read_csv(file, dtype={"student_id": str}) for file in files)
    suite = gx.ExpectationSuite(name="responses")
    suite.expectations = [
        *(
            expect.ExpectColumnValuesToNotBeNull(column=c)
            for c in ("student_id", "item_id", "probe")
        ),
        expect.ExpectColumnValuesToBeBetween(column="score", min_value=0, max_value=1),
        expect.ExpectColumnValuesToBeBetween(column="rt", min_value=0),
        expect.ExpectColumnValuesToBeBetween(column="position", min_value=1),
        expect.ExpectColumnValuesToBeInSet(column="year_level", value_set=["foundation", "year1"]),
    ]
    frames = gx.get_context(mode="ephemeral").data_sources.add_pandas("frames")
    whole = frames.add_dataframe_asset("rows").add_batch_definition_whole_dataframe("all")
    if not whole.get_batch({"dataframe": rows.reset_index(drop=True)}).validate(suite).success:
        sys.exit("The responses failed their suite.")
    children = rows.groupby(["school_id", "year_level", "student_id"])["score"].sum().reset_index()
    percentile = 100 * children.groupby("year_level")["score"].rank(pct=True)
    children["band"] = pd.cut(percentile, [0, 10, 25, 100], labels=["high", "moderate", "low"])
    (root / "plain").mkdir(exist_ok=True)
    for school, own in children.groupby("school_id"):
        own.to_excel(root / "plain" / f"{school}.xlsx", index=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
