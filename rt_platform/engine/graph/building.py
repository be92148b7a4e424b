"""Brings one asset partition up to date: build, validate, and only then publish."""

import logging
import os
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from rt_platform.base.inputs.inbox import SourceFile
from rt_platform.base.policy.model import Policy
from rt_platform.base.schema.partition import Partition
from rt_platform.base.schema.result import Result, Skip
from rt_platform.base.store.receipt import Check, Receipt
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.erasure import erase_withdrawn
from rt_platform.engine.graph.loader import BuildInputs
from rt_platform.engine.graph.publishing import adopt, stage
from rt_platform.engine.graph.recipe import Recipe
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State
from rt_platform.errors import InputError, PlatformError, PolicyError
from rt_platform.workspace import Workspace

USABLE_INPUT = "usable_input"
Validator = Callable[[Recipe, Result, Policy, Mapping[str, SourceFile]], list[Check]]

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
    """Every route into an asset ends here, so no selection of steps or checks can skip a gate."""
    store = workspace.store
    erase_withdrawn(workspace, catalogue)
    for other, its_partition in _deliveries_awaited(workspace, catalogue, recipe, partition):
        with suppress(BuildCrashed):
            bring_up_to_date(workspace, catalogue, other, its_partition, validate, run_id)
    with store.scratch(recipe.name, partition.key) as scratch:
        store.update_pointer(recipe.name, partition.key, crashed=None)
        resolver = Resolver(workspace, catalogue)
        state = resolver.state(recipe.name, partition)
        if state.basis is None:
            return state
        receipt = None
        if state.version is None:
            log.info("Building %s", state.label)
            (scratch / "work").mkdir()
            inputs = BuildInputs(resolver, recipe, partition, state.basis, scratch / "work")
            receipt = _guarded(lambda: _build(inputs, validate, scratch / "out", run_id), inputs)
        with store.lock():
            # A file, the policy or a withdrawal may have changed while the build ran.
            resolver = Resolver(workspace, catalogue)
            latest = resolver.state(recipe.name, partition)
            if latest.basis and latest.basis.key == state.basis.key:
                version = store.add(scratch / "out", receipt) if receipt else latest.version
                if version:
                    adopt(resolver.periods, recipe, partition, version)
    return Resolver(workspace, catalogue).state(recipe.name, partition)


def _deliveries_awaited(
    workspace: Workspace, catalogue: Catalogue, recipe: Recipe, partition: Partition
) -> list[tuple[Recipe, Partition]]:
    """The roster is in another job, and a term that is launched by hand must not wait for it."""
    if not recipe.inbox:
        return []
    awaited = Resolver(workspace, catalogue).state(recipe.name, partition).waits_for
    return [(catalogue.recipes[asset], its_partition) for asset, its_partition in awaited]


def _build(inputs: BuildInputs, validate: Validator, folder: Path, run_id: str) -> Receipt:
    catalogue = inputs.resolver.catalogue
    try:
        result = inputs.recipe.build(inputs)
        checks = validate(
            inputs.recipe, result, inputs.policy, inputs.resolver.suites(inputs.recipe)
        )
    except Skip as skip:
        return stage(catalogue, folder, inputs.basis, Result({}), [], run_id, skipped=str(skip))
    except (InputError, PolicyError) as error:
        refusal = Check(name=USABLE_INPUT, passed=False, n_failed=1, messages=(str(error),))
        return stage(catalogue, folder, inputs.basis, Result({}), [refusal], run_id)
    return stage(
        catalogue,
        folder,
        inputs.basis,
        result,
        [Check(name=USABLE_INPUT, passed=True), *checks],
        run_id,
    )


def _guarded(build: Callable[[], Receipt], inputs: BuildInputs) -> Receipt:
    try:
        return build()
    except Exception as error:
        if os.environ.get("RT_PLATFORM_DEBUG"):
            traceback.print_exc()
        reason = _without_data(error)
    # Raised outside the handler, so that Dagster's event log gets no chained exception either.
    basis = inputs.basis
    inputs.resolver.store.update_pointer(
        basis.asset, basis.partition, crashed=basis.key, crash_reason=reason
    )
    raise BuildCrashed(f"{basis.asset} {basis.partition}: {reason}")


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
