"""Brings one asset partition up to date: build, validate, and only then publish."""

import gc
import logging
import os
import resource
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from tempfile import mkdtemp

import pyarrow as pa

from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.partition import Partition
from rt_platform.base.schema.result import Result, Skip
from rt_platform.base.store.receipt import Basis, Check, Receipt
from rt_platform.base.store.version import Version
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.erasure import erase_withdrawn
from rt_platform.engine.graph.intake import copies_of, register_matches, without_doubtful_ids
from rt_platform.engine.graph.loader import BuildInputs
from rt_platform.engine.graph.publishing import adopt, stage
from rt_platform.engine.graph.recipe import Recipe
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.sifting import held_files
from rt_platform.engine.graph.state import State, Status
from rt_platform.errors import InputError, PlatformError, PolicyError
from rt_platform.workspace import Workspace

USABLE_INPUT = "usable_input"
_LARGE_KIB = 2**20  # below this peak, the next build is better off with the memory in hand
Validator = Callable[[Recipe, Result, Policy, Mapping[str, SourceFile], Partition], list[Check]]
_Judged = tuple[Result, list[Check], str]  # the last is why it is skipped, if it is

log = logging.getLogger(__name__)


class BuildCrashed(PlatformError):
    """A build that ended for a reason other than its data; it is worth another try."""


def bring_up_to_date(
    workspace: Workspace,
    catalogue: Catalogue,
    recipe: Recipe,
    partition: Partition,
    validate: Validator,
    run_id: str,
) -> State:
    """Every route into an asset ends here, so no selection of steps or checks can skip a gate.

    The state is still pending if a delivery, the policy or a withdrawal overtook the build.
    """
    store = workspace.store

    def look() -> tuple[Resolver, State]:
        resolver = Resolver(workspace, catalogue)
        return resolver, resolver.state(recipe.name, partition)

    if recipe.inbox:
        erase_withdrawn(workspace, catalogue)
        # The roster is in another job, and a term that is launched by hand must not wait for it.
        for asset, its_partition in look()[1].waits_for:
            with suppress(BuildCrashed):
                other = catalogue.recipes[asset]
                bring_up_to_date(workspace, catalogue, other, its_partition, validate, run_id)
    with store.scratch(recipe.name, partition.key) as scratch:
        with store.lock():
            withdrawals = erase_withdrawn(workspace, catalogue)
            store.update_pointer(recipe.name, partition.key, crashed=None)
            resolver = Resolver(workspace, catalogue)
        resolver.grounds.withdrawals = withdrawals  # the very ones that its inputs are free of
        state = resolver.state(recipe.name, partition)
        receipt, crash = None, ""
        if state.basis and state.pending and state.version is None:
            log.info("Building %s", state.label)
            try:
                receipt = _build(
                    resolver, recipe, partition, state.basis, validate, scratch, run_id
                )
            except Exception as error:
                if os.environ.get("RT_PLATFORM_DEBUG"):
                    traceback.print_exc()
                crash = _without_data(error)
            _release_memory()
        with store.lock():
            resolver, latest = look()
            if state.basis and latest.basis and latest.basis.key == state.basis.key:
                if crash:
                    changes = {"crashed": state.basis.key, "crash_reason": crash}
                    store.update_pointer(recipe.name, partition.key, **changes)
                    # Outside the handler, so that Dagster's log gets no chained exception either.
                    raise BuildCrashed(f"{state.label}: {crash}")
                version = store.add(scratch / "out", receipt) if receipt else latest.version
                if version:
                    _publish(resolver, recipe, partition, version)
            if latest.status is Status.SKIPPED and latest.basis is None:
                store.note_no_result(recipe.name, partition.key)
    return look()[1]


def forget_crashes(resolver: Resolver, states: Iterable[State]) -> None:
    """A crash may have had a passing cause, such as a full disk, so a new run tries again."""
    for state in states:
        if state.basis and not state.version:
            resolver.store.update_pointer(state.asset, state.partition.key, crashed=None)


def _release_memory() -> None:
    """Or a large build's tables would stay resident through every build after it."""
    gc.collect(1)  # the oldest objects are the libraries', and too many to walk each time
    if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > _LARGE_KIB:
        pa.default_memory_pool().release_unused()


def _publish(resolver: Resolver, recipe: Recipe, partition: Partition, version: Version) -> None:
    """A delivery that has lost children stays unpublished until the policy accepts that."""
    if resolver.grounds.losses(recipe, version, accepted=False):
        return
    for loss in resolver.grounds.losses(recipe, version, accepted=True):
        detail = f"Accepted that {loss.file} keeps {loss.keeps} of its {loss.had} {loss.unit}."
        resolver.store.record("accepted", detail)
    adopt(resolver.periods, recipe, partition, version)


def _build(
    resolver: Resolver,
    recipe: Recipe,
    partition: Partition,
    basis: Basis,
    validate: Validator,
    scratch: Path,
    run_id: str,
) -> Receipt | None:
    """Stage a version in scratch/out, unless one of its files has changed already."""
    catalogue, folder = resolver.catalogue, scratch / "out"
    archived = resolver.grounds.archived(recipe, partition)
    present = [source for source in basis.sources if source not in archived]
    files = copies_of(resolver.grounds.files(recipe, partition), present, scratch / "in")
    own = resolver.grounds.suites(recipe)
    suites = copies_of(own.values(), basis.suites, scratch / "suites")
    if files is None or suites is None:
        return None
    (scratch / "work").mkdir()
    inputs = BuildInputs(resolver, recipe, partition, basis, scratch / "work", files, archived)
    by_table = dict(zip(own, suites, strict=True))

    @lru_cache(maxsize=1)  # the last try at late files is usually the very build
    def judged(tried: tuple[SourceFile, ...], *held: tuple[SourceFile, str]) -> _Judged:
        return _judged(replace(inputs, files=tried, held=dict(held)), validate, by_table)

    def fault_of(tried: Sequence[SourceFile]) -> str:
        result, checks, _ = judged(tuple(file for file in files if file in tried))
        if faults := [text for check in checks if check.blocks for text in check.messages]:
            return " ".join(faults)
        trial = Path(mkdtemp(dir=scratch), "out")
        names = {file.name for file in tried} | {source.name for source in archived}
        sources = tuple(source for source in basis.sources if source.name in names)
        receipt = stage(
            catalogue, trial, basis.model_copy(update={"sources": sources}), result, [], run_id
        )
        lost = resolver.grounds.losses(recipe, Version(trial, receipt), accepted=False)
        return " ".join(loss.describe() for loss in lost)

    held = {}
    if recipe.late and recipe.inbox:
        in_use = resolver.grounds.closed_term(partition).in_use(recipe.name)
        source_of = dict(zip(files, present, strict=True))
        held = held_files(sorted(files, key=lambda file: source_of[file] not in in_use), fault_of)
    result, checks, skipped = judged(tuple(f for f in files if f not in held), *held.items())
    receipt = stage(catalogue, folder, basis, result, checks, run_id, skipped)
    return receipt.model_copy(update={"held": tuple(file.name for file in held)})


def _judged(inputs: BuildInputs, validate: Validator, suites: Mapping[str, SourceFile]) -> _Judged:
    recipe, accepted = inputs.recipe, False
    try:
        result = without_doubtful_ids(inputs, recipe.build(inputs))
        checks = validate(recipe, result, inputs.policy, suites, inputs.partition)
        accepted = not any(check.blocks for check in checks)
    except Skip as skip:
        return Result({}), [], str(skip)
    except (InputError, PolicyError) as error:
        return Result({}), [Check.of(USABLE_INPUT, [str(error)])], ""
    finally:
        register_matches(inputs, accepted=accepted)
    return result, [Check.of(USABLE_INPUT, []), *checks], ""


def _without_data(error: Exception) -> str:
    """A library's message may quote a cell, and so an id. Only ours and the system's are shown."""
    if isinstance(error, PlatformError):
        return str(error)
    if isinstance(error, OSError) and error.errno:
        return f"the build stopped: {os.strerror(error.errno)}. Mend that, and run again."
    places = [
        f"{Path(frame.filename).name}:{frame.lineno}"
        for frame in traceback.extract_tb(error.__traceback__)[-8:]
    ]
    return (
        f"the build stopped with {type(error).__name__} at {' > '.join(places)}. Its text is "
        "withheld, as it may quote data; set RT_PLATFORM_DEBUG=1 to see it in the terminal."
    )
