"""One spelling for each school, where a spreadsheet or a typist has made several."""

import pandas as pd

from rt_platform.base.inputs.cells import loose_ids
from rt_platform.base.inputs.coded import recode


def one_spelling(schools: pd.Series, known: pd.Series | None = None) -> pd.Series:
    """Ids that differ only in case or leading zeros, all spelt one way.

    That is the way of `known`, such as the roster's schools. Otherwise it is the longest, which
    has kept its zeros, and then the commonest.
    """
    counts = schools.value_counts().loc[lambda n: n > 0]
    own = pd.DataFrame({"spelling": counts.index.astype("str"), "n": counts.to_numpy()})
    own = own.assign(length=own["spelling"].str.len()).sort_values(
        ["length", "n", "spelling"], ascending=[False, False, True]
    )
    given = [] if known is None else known.dropna().unique()
    spellings = pd.Series([*given, *own["spelling"]], dtype="string")
    chosen = spellings.groupby(loose_ids(spellings)).first()
    respelt = recode(schools, lambda texts: loose_ids(texts).map(chosen).astype("string"))
    return respelt if isinstance(schools.dtype, pd.CategoricalDtype) else respelt.astype("str")
