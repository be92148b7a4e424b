"""Children's names, for printing. They are read from the roster's files, and never stored."""

from collections.abc import Sequence
from contextlib import suppress

import pandas as pd

from rt_platform.base.inputs.delivery import read_files
from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.inputs.wanted import Wanted
from rt_platform.base.policy.deliveries import REQUIRED_COLUMNS
from rt_platform.base.policy.model import Policy
from rt_platform.errors import InputError


def read_names(files: Sequence[SourceFile], policy: Policy) -> pd.Series:
    """Each child's cells under `roster.names`, joined by spaces, and indexed by `student_id`.

    A file that cannot be read costs only its own names. Of a child's rows, the last with a name
    counts. Withdrawn children are among them, so look up only those who may be given out.
    """
    headers = {f"name {n}": header for n, header in enumerate(policy.roster.names, start=1)}
    layout = policy.roster.model_copy(update={"columns": policy.roster.columns | headers})
    printed = tuple(headers)
    wanted = Wanted(layout, "roster", REQUIRED_COLUMNS["roster"], printed, verbatim=printed)
    pieces = []
    try:
        pieces += [read_files(files, wanted).rows] if printed else []
    except InputError:
        for file in files:
            with suppress(InputError):
                pieces.append(read_files([file], wanted).rows)
    rows = pd.concat(pieces or [pd.DataFrame(columns=wanted.names)]).astype("str")
    names = pd.Series("", rows["student_id"], dtype="str", name="name")
    for column in printed:
        names += " " + rows[column].fillna("").to_numpy()
    names = names.str.replace(r"\s+", " ", regex=True).str.strip()
    names = names[names.ne("") & names.index.notna()]
    return names[~names.index.duplicated(keep="last")]
