"""One file, read and judged as a run would, and nothing stored. No line holds a child's id."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from rt_platform.achievement.sittings import sittings_of
from rt_platform.achievement.soundness import scores_beside_others
from rt_platform.base.inputs import advice
from rt_platform.base.inputs.delivery import Delivery, Refusals, read_files
from rt_platform.base.inputs.enrolments import NO_ROSTER, Roster, enrolled_in
from rt_platform.base.inputs.header import Header, HeaderError
from rt_platform.base.inputs.inbox import WITHDRAWN, is_folder, shown, source_file
from rt_platform.base.inputs.wanted import Wanted
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.result import Result
from rt_platform.base.store.receipt import Check
from rt_platform.contract.clean import apply_contract
from rt_platform.contract.responses import classes, responses_from
from rt_platform.errors import InputError, PlatformError
from rt_platform.expectations.engine import judge
from rt_platform.expectations.validation import rule_checks
from rt_platform.outcomes import deliveries
from rt_platform.outcomes.tables.deliveries import ROSTER
from rt_platform.workspace import Workspace

_OUTCOMES = {
    "pat": ("pat_records", deliveries.pat_records),
    "ratings": ("teacher_ratings", deliveries.teacher_ratings),
}
_TALLIED = ("year_level", "probe", "pat_type")


@dataclass(frozen=True)
class Findings:
    lines: list[str]
    passed: bool


def try_file(workspace: Workspace, path: Path, folder: str | None = None) -> Findings:
    """`folder` is the one in the inbox that the file is for, where its path does not say."""
    policy = workspace.read_policy()
    kind, period, name = _destination(path, folder)
    try:
        hide = workspace.inbox.hiding(kind, [(path, name)])
        delivery = read_files([source_file(path, name, hide)], Wanted.of(kind, policy))
    except InputError as error:
        refusals = error.each if isinstance(error, Refusals) else [error]
        return Findings([line for each in refusals for line in _refusal(each)], passed=False)
    lines = []
    for source, header in delivery.headers.items():
        lines += [source, *advice.description(header), *_suggested(header), ""]
    if kind == WITHDRAWN:
        n_blank = int(delivery.rows["student_id"].isna().sum())
        counts = f"Rows: {len(delivery.rows):,}. Blank ids: {n_blank}."
        counts += f" Not kept: {len(delivery.not_kept):,}." if len(delivery.not_kept) else ""
        return Findings([*lines, counts], not n_blank)

    roster = NO_ROSTER if kind == "roster" else _roster(workspace, period, policy)
    faults: list[tuple[str, Check]] = []
    for asset, result in _built(kind, period, delivery, policy, roster):
        checks = rule_checks(asset, result, policy, judge)
        faults += [(asset, check) for check in checks if not check.passed]
        lines += _counts(asset, result)
        if any(check.blocking for _, check in faults):
            break
    for asset, check in faults:
        verdict = f"Blocks {asset}" if check.blocking else "Warning"
        lines += ["", f"{verdict} ({check.name}):", *(f"  {text}" for text in check.messages)]
    lines += [] if faults else ["", "No faults."]
    return Findings(lines, passed=not any(check.blocking for _, check in faults))


def _destination(path: Path, folder: str | None) -> tuple[str, str, str]:
    """The file's kind of input, its term or year, and the name that layouts see."""
    steps = [*folder.strip("/").split("/"), path.name] if folder else path.absolute().parts
    for at in reversed(range(len(steps) - 1)):
        kind, period = steps[at], steps[at + 1]
        if kind == WITHDRAWN:
            return kind, "", shown(Path(*steps[at:]))
        if is_folder(kind, period) and steps[at + 2 :]:
            return kind, period, shown(Path(*steps[at + 1 :]))
    if folder not in (None, "responses"):
        raise PlatformError(
            f"{folder} is no folder of the inbox. Give one such as responses/2025-T3, pat/2025, "
            "ratings/2025, roster/2025 or withdrawn."
        )
    return "responses", "", shown(Path(*steps[-2:]))


def _nobody(student_ids: pd.Series) -> pd.Series:
    return student_ids.isin([])


def _roster(workspace: Workspace, period: str, policy: Policy) -> Roster:
    year = period[:4]
    try:
        if not (files := workspace.inbox.files("roster", year) if year else ()):
            return NO_ROSTER
        delivery = read_files(files, Wanted.of("roster", policy))
        made = deliveries.roster(delivery, year, policy, _nobody)
    except InputError:
        return NO_ROSTER
    if any(c.blocks for c in rule_checks("roster", made, policy, judge)):
        return NO_ROSTER
    latest, enrolments = (made.conformed(table) for table in (ROSTER[0], ROSTER[-1]))
    in_term = enrolled_in(enrolments, [period], policy.calendar) if period != year else latest
    return Roster(in_term, enrolments)


def _built(
    kind: str, period: str, delivery: Delivery, policy: Policy, roster: Roster
) -> Iterator[tuple[str, Result]]:
    if kind == "responses":
        made = responses_from(delivery, policy, _nobody, roster)
        rows = made.tables[kind]
        sat = sittings_of(rows.assign(class_id=classes(rows, roster)), policy)
        scores = {"group_scores": scores_beside_others(sat, policy, period)}
        yield kind, replace(made, evidence={**made.evidence, **scores})
        yield "clean_rt_rows", apply_contract(rows, period, policy)
    elif kind == "roster":
        yield kind, deliveries.roster(delivery, period, policy, _nobody)
    else:
        asset, build = _OUTCOMES[kind]
        yield asset, build(delivery, period, policy, _nobody, roster)


def _counts(asset: str, result: Result) -> Iterator[str]:
    rows = result.tables[asset]
    children, schools = (rows[name].nunique() for name in ("student_id", "school_id"))
    yield f"{asset}: rows {len(rows):,}, children {children:,}, schools {schools:,}."
    if asset != "clean_rt_rows":
        yield from (_tally(name, rows[name]) for name in _TALLIED if name in rows)
    if len(ledger := result.tables.get(f"{asset}.excluded", ())):
        yield _tally("left out", ledger["reason"])


def _tally(heading: str, values: pd.Series) -> str:
    counts = (f"{value} {n:,}" for value, n in sorted(values.value_counts().items()) if n)
    return f"  {heading}: {', '.join(counts) or 'none known'}"


def _refusal(error: InputError) -> Iterable[str]:
    if not isinstance(error, HeaderError):
        return [f"Refused: {error}"]
    # A row in which none of our columns was found may be a row of data.
    found = advice.description(error.header) if error.header.places else []
    return [f"Refused: {error}", *found, *_suggested(error.header)]


def _suggested(header: Header) -> list[str]:
    lines = advice.suggestions(header)
    return ["", "Perhaps, in policy.toml:", *lines] if lines else []
