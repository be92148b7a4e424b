"""Closing a term or year, and freezing a calibration."""

from pydantic import TypeAdapter, ValidationError

from rt_platform.base.policy.section import Name
from rt_platform.base.schema.partition import Scope
from rt_platform.base.store.pins import Pin, PinKind, slot
from rt_platform.base.store.records import now
from rt_platform.engine.graph.catalogue import Catalogue
from rt_platform.engine.graph.resolver import Resolver
from rt_platform.engine.graph.state import State, Status
from rt_platform.errors import NotCurrentError, PlatformError
from rt_platform.workspace import Workspace


def _current_versions(states: list[State]) -> dict[str, str | None]:
    return {
        slot(state.asset, state.partition.key): state.version.key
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
        held = [name for name, recipe in recipes.items() if recipe.closable and not recipe.late]
        states = resolver.states(held, period)
        unready = [s for s in states if s.pending and not recipes[s.asset].on_request]
        # Without a blocked term, its cohorts would pool the rest.
        unready += [
            s for s in states if s.status is Status.BLOCKED and s.partition.scope is Scope.TERM
        ]
        _require(unready, f"close {period}")
        pin = Pin(
            kind=PinKind.CLOSED,
            name=period,
            made_at=now(),
            versions=_current_versions(states),
            not_issued={
                slot(
                    s.asset, s.partition.key
                ): f"it was {s.status} when {period} closed: {s.reason}"
                for s in states
                if s.status in (Status.BLOCKED, Status.SKIPPED)
            },
            # The calendar decides no result, and its webhook may be a secret.
            policy=periods.policy.model_dump(mode="json", exclude={"calendar"}),
            terms=tuple(term for term in periods.terms if term.startswith(period)),
        )
        workspace.store.save_pin(pin)
        workspace.store.record("closed", f"Closed {period}, with {len(pin.versions)} results.")
    return pin


def reopen(workspace: Workspace, catalogue: Catalogue, period: str) -> None:
    """Let a term or year follow the inbox and the policy again."""
    with workspace.store.lock():
        closed = Resolver(workspace, catalogue).periods.closed
        year = closed.get(period[:4])
        if year and period in year.terms:
            raise PlatformError(f"{period} lies in the closed year {year.name}. Reopen that first.")
        if period not in closed:
            raise PlatformError(f"{period} is not closed.")
        if archived := set(closed[period].terms) - set(workspace.inbox.periods("responses")):
            raise PlatformError(
                f"inbox/responses/{min(archived)}/ has no files, so its results would be lost. "
                "Put its files back first."
            )
        workspace.store.pin_path(PinKind.CLOSED, period).unlink()
        workspace.store.record("reopened", f"Reopened {period}.")


def freeze(workspace: Workspace, catalogue: Catalogue, cohort: str, name: str) -> Pin:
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
        versions = _current_versions(states)
        # As on closing, a model that failed its own gate is left out.
        _require([s for s in states if s.pending or not versions], f"freeze {cohort}")
        pin = Pin(kind=PinKind.FROZEN, name=name, made_at=now(), versions=versions, cohort=cohort)
        workspace.store.save_pin(pin)
        workspace.store.record("frozen", f"Froze the calibration of {cohort} as {name}.")
    return pin
