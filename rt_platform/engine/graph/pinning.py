"""Closing a term or year, and freezing a calibration."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

from pydantic import TypeAdapter, ValidationError

from rt_platform.base.policy.section import Name
from rt_platform.base.schema.partition import Partition, Scope
from rt_platform.base.store.pins import Pin, PinKind
from rt_platform.base.store.records import now
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.late import absent
from rt_platform.engine.graph.periods import term_partition
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status
from rt_platform.errors import DamagedError, NotCurrentError, PlatformError
from rt_platform.workspace import Workspace


def _current_versions(states: list[State]) -> dict[str, str | None]:
    return {
        state.slot: state.version.key
        for state in states
        if state.version and state.status is Status.CURRENT
    }


def _require(unready: list[State], action: str) -> None:
    if unready:
        raise NotCurrentError(
            f"{unready[0].describe()}\nMend any cause and run before you {action}."
        )


def close(workspace: Workspace, catalogue: Catalogue, period: str) -> Pin:
    """Pin a term's or a year's results and policy. A failed model is closed as not issued."""
    with workspace.store.lock():
        resolver = Resolver(workspace, catalogue)
        periods, recipes = resolver.periods, catalogue.recipes
        if period not in (*periods.terms, *periods.years):
            choices = ", ".join([*periods.terms, *periods.years]) or "none yet"
            raise PlatformError(f"No term or year is named {period}. There are: {choices}.")
        if any(period in (pin.name, *pin.terms) for pin in periods.closed.values()):
            raise PlatformError(f"{period} is closed already.")
        held = [name for name, recipe in recipes.items() if recipe.is_held_by_closing]
        states = resolver.states(held, period)
        unready = [s for s in states if s.pending and not recipes[s.asset].on_request]
        # A fault in the times holds back no band. Its assets stay blocked until the year closes,
        # since their cohorts would otherwise pool the other terms without this one.
        blocked = [
            s for s in states if s.status is Status.BLOCKED and s.partition.scope is Scope.TERM
        ]
        unready += [s for s in blocked if not recipes[s.asset].interprets_time]
        _require(unready, f"close {period}")
        if period in periods.terms:
            states = [state for state in states if state not in blocked]
        pin = Pin(
            kind=PinKind.CLOSED,
            name=period,
            made_at=now(),
            versions=_current_versions(states),
            not_issued={
                s.slot: f"it was {s.status} when {period} closed: {s.reason}"
                for s in states
                if s.status in (Status.BLOCKED, Status.SKIPPED)
            },
            withheld=tuple(s.slot for s in states if s.status is Status.BLOCKED or s.withheld),
            # The calendar decides no result, and its webhook may be a secret.
            policy=periods.policy.model_dump(mode="json", exclude={"calendar"}),
            terms=tuple(term for term in periods.terms if term.startswith(period)),
        )
        workspace.store.save_pin(pin)
        workspace.store.record("closed", f"Closed {period}, with {len(pin.versions)} results.")
        closed = Resolver(workspace, catalogue)
        closed.states(held, period)
        closed.remember_intact()
    return pin


def reopen(workspace: Workspace, catalogue: Catalogue, period: str) -> None:
    """Let a term or year follow the inbox and the policy again."""
    with workspace.store.lock():
        resolver = Resolver(workspace, catalogue)
        closed = resolver.periods.closed
        year = closed.get(period[:4])
        if year and period in year.terms:
            raise PlatformError(f"{period} lies in the closed year {year.name}. Reopen that first.")
        if period not in closed:
            raise PlatformError(f"{period} is not closed.")
        if archived := list(_archived(resolver, closed[period])):
            others = f" and {len(archived) - 1} more are" if archived[1:] else " is"
            raise PlatformError(
                f"{archived[0]}{others} not in the inbox, so results of {period} would be lost. "
                "Put its files back first. Once it is open, you may remove any of them."
            )
        workspace.store.pin_path(PinKind.CLOSED, period).unlink()
        workspace.store.record("reopened", f"Reopened {period}.")


def _archived(resolver: Resolver, pin: Pin) -> Iterator[str]:
    """The files behind a closure that the inbox has under neither their name nor another."""
    store, inbox = resolver.store, resolver.workspace.inbox
    still_closed = resolver.periods.closed.keys() - {pin.name}
    for place, key in pin.versions.items():
        asset, _, period = place.partition("/")
        recipe = resolver.catalogue.recipes.get(asset)
        if not (key and recipe and recipe.inbox) or period in still_closed:
            continue
        if not inbox.files(recipe.inbox, period):
            yield f"inbox/{recipe.inbox}/{period}/"
            continue
        with suppress(DamagedError):  # reopening is how a damaged closure is built again
            receipt = store.receipt(asset, period, key)
            then = resolver.periods.policy_for(Partition(recipe.scope, period, period[:4]))
            for source in absent(inbox, recipe.inbox, receipt.basis, then) if receipt else ():
                yield f"inbox/{recipe.inbox}/{source.name}"
    for recipe, term in product(resolver.catalogue.recipes.values(), pin.terms):
        if recipe.late and recipe.inbox and term not in still_closed:
            last = resolver.grounds.closed_term(term_partition(term)).last_issued(recipe.name)
            today = resolver.periods.policy
            for source in absent(inbox, recipe.inbox, last.receipt.basis, today) if last else ():
                yield f"inbox/{recipe.inbox}/{source.name}"


def _left_to_be_fitted(catalogue: Catalogue, states: list[State], *, times: bool) -> list[str]:
    """All that reads times, if asked or if no speed model is built. Else only its unbuilt part."""
    timed = [s for s in states if catalogue.recipes[s.asset].interprets_time]
    assets = {s.asset for s in timed}
    models = {s.status for s in timed if catalogue.recipes[s.asset].program}
    has_no_model = Status.MISSING in models and models.isdisjoint([Status.CURRENT, Status.STALE])
    if has_no_model or not times:
        return sorted(assets)
    return sorted(assets - {s.asset for s in timed if s.status is not Status.MISSING})


def freeze(
    workspace: Workspace, catalogue: Catalogue, cohort: str, name: str, *, times: bool = True
) -> Pin:
    """Pin a cohort's calibrations, thresholds and cuts under a name that the policy can use."""
    try:
        TypeAdapter(Name).validate_python(name)
    except ValidationError:
        raise PlatformError("A name may hold letters, digits, spaces, - and _.") from None
    with workspace.store.lock():
        resolver = Resolver(workspace, catalogue)
        if workspace.store.pin_path(PinKind.FROZEN, name).exists():
            raise PlatformError(f"A calibration is frozen as {name} already. Choose another name.")
        freezable = [asset for asset, recipe in catalogue.recipes.items() if recipe.freezable]
        states = [s for s in resolver.states(freezable) if s.partition.cohort == cohort]
        if not states:
            raise PlatformError(f"No cohort is named {cohort}.")
        unfrozen = _left_to_be_fitted(catalogue, states, times=times)
        states = [state for state in states if state.asset not in unfrozen]
        versions = _current_versions(states)
        # As on closing, a model that failed its own gate is left out.
        _require([s for s in states if s.pending or not versions], f"freeze {cohort}")
        if not versions:
            raise PlatformError(f"{cohort} has nothing to freeze.")
        pin = Pin(
            kind=PinKind.FROZEN,
            name=name,
            made_at=now(),
            versions=versions,
            cohort=cohort,
            unfrozen=tuple(unfrozen),
        )
        workspace.store.save_pin(pin)
        workspace.store.record("frozen", f"Froze the calibration of {cohort} as {name}.")
    return pin
