"""Late children get assets of their own, so that no late file can touch an issued result."""

from dataclasses import replace

import pandas as pd

from rt_platform.achievement import late_sittings, m0, soundness
from rt_platform.achievement.bands import band_late, with_held
from rt_platform.achievement.cuts import Cuts
from rt_platform.achievement.reissue import LATE_SITTINGS, as_issued, sittings
from rt_platform.achievement.sittings import sittings_of
from rt_platform.achievement.tables import SITTINGS
from rt_platform.assets.achievement.bands import live_bands, score_m0
from rt_platform.assets.achievement.rows import read_responses
from rt_platform.assets.enrolments import read_term_roster
from rt_platform.assets.rt_contract import responses
from rt_platform.base.inputs.cells import spelt_as
from rt_platform.base.inputs.wanted import Wanted
from rt_platform.base.schema.columns import ORIGIN, SOURCE_FILE
from rt_platform.base.schema.frames import conform_all, decoded
from rt_platform.base.schema.partition import Scope
from rt_platform.base.schema.result import Result, Skip
from rt_platform.base.schema.table import Column, Table
from rt_platform.contract import held, tables
from rt_platform.contract.responses import classes
from rt_platform.contract.set_aside import rows_set_aside
from rt_platform.engine.graph.recipe import Inputs, Read, recipe


def _like(table: Table, name: str, grain: str, *more: Column) -> Table:
    columns = tuple(replace(column, derived_from=()) for column in table.columns)
    return replace(table, name=name, grain=grain, columns=(*columns, *more))


_ATTEMPT = Column("attempt", "integer", "The child's last attempt at the probe.", nullable=True)
_ROWS = _like(tables.RESPONSES, "late_responses", "a late row that the term lacks", _ATTEMPT)
_SITTINGS = _like(SITTINGS, "late_responses.sittings", "a late sitting of a probe of M0")
_HELD = _like(tables.HELD, "late_responses.held", "a student whose late rows cannot be used")
_FILES = Table(
    "late_responses.files",
    "a file that came after its term was closed",
    key=("source_file",),
    columns=(SOURCE_FILE, Column("fault", "text", "Why the file is held.", nullable=True)),
)


@recipe(
    Scope.TERM,
    _ROWS,
    _SITTINGS,
    _HELD,
    _FILES,
    reads=(
        Read("responses.students", ("student_id", "year_level", "school_id")),
        read_responses("school_id", "item_id"),
        *responses.reads,
    ),
    policy=(*responses.policy, "redelivery"),
    inbox=responses.inbox,
    code_version=responses.code_version + 2,
    late=True,
)
def late_responses(inputs: Inputs) -> Result:
    """The sittings that came after the term was closed. Each file is judged on its own: one that
    fails a gate is held, and its children keep whatever it last soundly gave them.
    """
    policy, roster = inputs.policy, inputs.once(read_term_roster)
    issued, students = inputs.once(_issued_sittings), inputs.table("responses.students")
    made = responses.build(inputs)
    sat, earlier = made.tables[SITTINGS.name], inputs.earlier_rows().drop(columns="term")
    attempts = decoded(made.evidence["rows"][[*m0.SITTING, "attempt"]]).groupby(m0.SITTING).max()
    rows = decoded(made.tables["responses"].drop(columns="attempt", errors="ignore"))
    known = pd.concat([students["student_id"], earlier["student_id"]]).dropna().astype("str")
    copied = pd.concat([decoded(each) for each in (issued, sittings_of(earlier, policy))])
    rows = late_sittings.without_copies(rows.join(attempts, on=m0.SITTING), sat, copied, known)
    newcomers = rows[~rows["student_id"].isin(known)].dropna(subset="student_id")
    newcomers = newcomers.drop_duplicates("student_id")
    rows, unused = late_sittings.beside_earlier_rows(rows, decoded(earlier))
    rows = conform_all(_ROWS, [rows])

    faults = {file.name: fault for file, fault in inputs.held.items()}
    aside = rows_set_aside(list(inputs.held), faults, Wanted.of("responses", policy))
    waiting = [made.tables[tables.HELD.name]]
    if places := [at.assign(source_file=name) for _, name, at in aside if "student_id" in at]:
        waiting.append(held.set_aside(places, students, roster, policy, inputs.withdrawn))
    files = pd.DataFrame({"source_file": [*(file.name for file in inputs.files), *faults]})
    return Result(
        {
            _ROWS.name: rows,
            _SITTINGS.name: sittings_of(rows.assign(class_id=classes(rows, roster)), policy),
            _HELD.name: pd.concat(waiting).drop_duplicates("student_id"),
            _FILES.name: files.assign(fault=files["source_file"].map(faults)),
        },
        evidence={
            **made.evidence,
            "group_scores": soundness.scores_beside_others(
                sat, policy, inputs.partition.key, issued
            ),
            "newcomers": newcomers.assign(issued_as=spelt_as(newcomers["student_id"], known)),
            "unused": _first_rows(unused).assign(why=late_sittings.CORRECTION),
        },
        notes={"files held": len(faults)},
    )


@recipe(
    Scope.TERM,
    replace(_FILES, name="late_files", kept_when_rejected=True),
    reads=(Read(_FILES.name),),
    late=True,
)
def late_files(inputs: Inputs) -> Result:
    """Blocked while any late file is held. Nothing reads it, so the other files' children go on."""
    return Result({"late_files": inputs.table(_FILES.name)})


@recipe(
    Scope.TERM,
    _like(live_bands.tables[0], "late_bands", "a child who sat, or sat again, after closing"),
    LATE_SITTINGS,
    reads=(
        Read(_ROWS.name, (*score_m0.reads[0].columns, "attempt", *ORIGIN)),
        *map(Read, (_SITTINGS.name, _HELD.name, tables.ATTEMPTS.name)),
        *score_m0.reads,
        *map(Read, ("score_m0.items", "live_bands.cuts", "live_bands.scale", "live_bands.earlier")),
    ),
    policy=(*score_m0.policy, "bands"),
    code_version=4,
    late=True,
    extends="live_bands",
)
def late_bands(inputs: Inputs) -> Result:
    """The bands of late children, and of those who sat again, by the closed term's cuts. An export
    of live_bands has each child who was issued none, and the school lists have them all.
    """
    rows, waiting, policy = inputs.table(_ROWS.name), inputs.table(_HELD.name), inputs.policy
    if rows["student_id"].isna().all() and waiting.empty:
        raise Skip("the late files hold no new sitting.")
    # From the responses, since a term may have closed before score_m0 had its probes and items.
    issued = m0.score_m0(
        inputs.table("responses"),
        policy,
        inputs.table("score_m0.items"),
        sittings=inputs.table(SITTINGS.name),
    )
    late = m0.score_m0(rows, policy, issued.items, sittings=inputs.table(_SITTINGS.name))
    before, now = (
        decoded(each[[*m0.SITTING, "attempt"]]).groupby(m0.SITTING)["attempt"].max().astype(float)
        for each in (inputs.table(tables.ATTEMPTS.name), rows)
    )
    is_resit = now > before.reindex(now.index).fillna(1)
    late, unused = late_sittings.with_issued_probes(late, issued, is_resit, policy)
    pinned = Cuts(inputs.table("live_bands.cuts"), inputs.table("live_bands.scale"))
    term, earlier = inputs.partition.key, inputs.table("live_bands.earlier")
    bands, sat = band_late(late, issued, pinned, policy, term, earlier), sittings(rows)
    if last := inputs.last_issued:
        bands = as_issued(bands, sat, last.table("late_bands"), last.table(LATE_SITTINGS.name))
    return Result(
        {"late_bands": with_held(bands, waiting), LATE_SITTINGS.name: sat},
        evidence={"unused": _first_rows(rows).merge(unused)},
    )


def _issued_sittings(inputs: Inputs) -> pd.DataFrame:
    """From the responses, since the stored sittings have no scores."""
    return sittings_of(inputs.table("responses"), inputs.policy)


def _first_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Where each sitting begins."""
    return decoded(rows[[*m0.SITTING, *ORIGIN]]).sort_values(ORIGIN).drop_duplicates(m0.SITTING)
