"""Writes schools' lists to a folder, and keeps those in restricted/school_lists/ current."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from operator import methodcaller
from pathlib import Path

import pandas as pd

from rt_platform.base.inputs.inbox import SourceFile, source_file
from rt_platform.base.inputs.names import read_names
from rt_platform.base.inputs.schools import one_spelling
from rt_platform.base.store.hashing import digest, remembered_hash
from rt_platform.base.store.memo import Memo
from rt_platform.engine.export_folder import export_name, replace_files, split, write_split
from rt_platform.engine.export_records import children_on_sheets, lock_name, read_ledger
from rt_platform.engine.exporting import OvertakenError
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.results import last_good, read_last_good
from rt_platform.errors import InputError, PlatformError

LISTS, WORKBOOKS = "school_lists", "school_workbooks"
LAYOUT_VERSION = 1  # raise it when the same lists would give another workbook
_BY_SCHOOL = export_name(LISTS, ["school_id"], ".xlsx")
_EXPORT_NAME = re.compile(export_name(LISTS, ["(.+)"], r"(\.\w+)"))


def is_for_schools(table: str, by: Sequence[str]) -> bool:
    return table == LISTS and not {"school_id", "class_id"}.isdisjoint(by)


def write_lists(
    resolver: Resolver,
    rows: pd.DataFrame,
    everyone: pd.DataFrame,
    by: Sequence[str],
    suffix: str,
    folder: Path,
) -> int:
    """Write these rows' files. `everyone` has all schools' rows, for these and earlier terms."""
    latest = everyone[["term", "school_id"]].sort_values("term", ascending=False)["school_id"]
    rows, everyone = (
        each.assign(school_id=one_spelling(each["school_id"], latest)).reset_index(drop=True)
        for each in (rows, everyone)
    )
    if suffix != ".xlsx" or not is_for_schools(LISTS, by):
        return write_split(resolver, LISTS, rows, by, suffix, folder)
    from rt_platform.reports.screener.workbook import school_workbooks
    from rt_platform.reports.screener.workbook_contents import books

    places = {stem + suffix: at for stem, at in split(rows, by).items()}
    simulated, names = resolver.periods.policy.simulated, _names(resolver, folder)
    made = books(rows, places, everyone, names, simulated=simulated) if places else {}
    return replace_files(
        resolver,
        folder,
        export_name(LISTS, by, suffix),
        made,
        {name: digest([LAYOUT_VERSION, book]) for name, book in made.items()},
        lambda changed: (methodcaller("write", each) for each in school_workbooks(changed)),
    )


def _roster_files(resolver: Resolver) -> list[SourceFile]:
    """Those that names are read from, the latest year's last."""
    inbox, files = resolver.workspace.inbox, []
    for year in inbox.periods("roster") if resolver.periods.policy.roster.names else ():
        for entry in inbox.entries("roster", year):
            with suppress(InputError):
                files.append(source_file(*entry))
    return files


def _names(resolver: Resolver, folder: Path) -> pd.Series:
    """A child keeps the name in their workbook if their roster is blocked, unchecked or gone."""
    from rt_platform.reports.screener.workbook_contents import NAME

    policy, rosters = resolver.periods.policy, resolver.states(["roster"])
    if not policy.roster.names:
        return pd.Series(dtype="str")
    delivered = resolver.workspace.inbox.periods("roster")
    is_doubtful = any(state.unusable for state in rosters)
    is_gone = any(s.withheld or (s.version and s.partition.key not in delivered) for s in rosters)
    printed = {
        child: row[NAME]
        for name in (read_ledger(folder).get(_BY_SCHOOL, ()) if is_doubtful or is_gone else ())
        for child, row in children_on_sheets(folder / name)
        if row.get(NAME)
    }
    names = read_names(_roster_files(resolver), policy).to_dict()
    return pd.Series(names | printed if is_doubtful else printed | names, dtype="str")


def _memo(resolver: Resolver) -> Memo:
    """Whether the folder is as it was left, and nothing that it is made from has changed."""
    policy = resolver.periods.policy
    sources = [
        LAYOUT_VERSION,
        [v.address for versions in last_good(resolver, LISTS).values() for _, v in versions],
        resolver.withdrawals.digest,
        [policy.simulated, policy.roster.model_dump(mode="json")],
        [remembered_hash(file.path) for file in _roster_files(resolver)],
        [state.unusable for state in resolver.states(["roster"])],
    ]
    return Memo(resolver.store.root, WORKBOOKS, digest(sources))


@contextmanager
def standing_until_a_change(resolver: Resolver) -> Iterator[None]:
    """What a user exports to the kept folder, such as one term alone, is not undone at once."""
    folder, memo = resolver.workspace.restricted / LISTS, _memo(resolver)
    was_current = memo.has(folder)
    yield
    if was_current and not memo.has(folder):
        memo.add([folder])


def keep_workbooks(seen: Resolver) -> dict[str, str | int]:
    """Make the folder hold each term's last good lists, less any child who has withdrawn.

    Whatever else was exported there from the lists, such as classes' workbooks, is kept so too.
    """
    workspace, folder = seen.workspace, seen.workspace.restricted / LISTS
    if not (workspace.store.partitions(WORKBOOKS) or read_ledger(folder)):
        return {}
    with workspace.store.lock(lock_name(folder)):
        try:
            n_written = _bring_up_to_date(Resolver(workspace, seen.catalogue), folder)
        except OvertakenError:
            return keep_workbooks(seen)
        except OSError as error:
            raise PlatformError(
                f"The workbooks in {folder} could not be written: {error.strerror}. Mend that, and "
                "run again."
            ) from None
    return {"folder": str(folder), "files written": n_written}


def _bring_up_to_date(resolver: Resolver, folder: Path) -> int:
    if (memo := _memo(resolver)).has(folder):
        return 0
    lists, exports = read_last_good(resolver, LISTS), list(read_ledger(folder))
    if resolver.store.partitions(WORKBOOKS) and _BY_SCHOOL not in exports:
        exports.insert(0, _BY_SCHOOL)
    n_written = sum(
        write_lists(resolver, lists, lists, found[1].split(", "), found[2], folder)
        for found in filter(None, map(_EXPORT_NAME.fullmatch, exports))
    )
    memo.has(folder)
    memo.add([folder])
    return n_written
