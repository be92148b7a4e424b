"""How a run left things, in few enough lines to fit a screen."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Sequence

from rt_platform.engine.graph.state import State, Status
from rt_platform.reports.folder import INDEX, exact_folder
from rt_platform.workspace import Workspace

MOST_KINDS, MOST_CAUSES = 5, 4
LONGEST_EXAMPLE = 240


def _and_more(states: Sequence[State]) -> str:
    return states[0].label + (f" and {len(states) - 1:,} more" if states[1:] else "")


def warning_lines(states: Sequence[State]) -> list[str]:
    """A line for each check that warns, with one example. The data's come before the models'."""
    kinds: dict[str, list[State]] = defaultdict(list)
    messages: dict[str, list[str]] = defaultdict(list)
    for state in states:
        current = state.version if state.status is Status.CURRENT else None
        for check in current.receipt.checks if current else ():
            if check.messages and not check.blocking:
                kinds[check.name].append(state)
                messages[check.name] += check.messages
    examples = {
        name: textwrap.shorten(texts[0], LONGEST_EXAMPLE, placeholder=" …")
        for name, texts in messages.items()
    }
    named = list(kinds)
    lines = [f"{name} ({_and_more(kinds[name])}): {examples[name]}" for name in named[:MOST_KINDS]]
    others = f"These checks warn too: {', '.join(named[MOST_KINDS:])}. " * (len(named) > MOST_KINDS)
    if lines:
        lines.append(f"{others}`rt-platform status` gives every warning, with its remedy.")
    return lines


def error_lines(states: Sequence[State]) -> list[str]:
    """Each cause once. What only waits on it is counted in the tally."""
    unwell = [state for state in states if state.unusable]
    causes: dict[tuple[Status, str], list[State]] = defaultdict(list)
    for state in [s for s in unwell if not s.inherited and not s.waits_for] or unwell:
        causes[state.status, state.reason].append(state)
    alike = list(causes.values())
    lines = [
        first.describe() + (f" So too: {_and_more(rest)}." if rest else "")
        for first, *rest in alike[:MOST_CAUSES]
    ]
    if unnamed := [state for same in alike[MOST_CAUSES:] for state in same]:
        lines.append(f"For {_and_more(unnamed)}, `rt-platform status` gives the cause.")
    return lines


def tally(before: Sequence[State], states: Sequence[State]) -> str:
    if not states:
        return "Skipped: the inbox has nothing to build from."
    then, now = ({s.label for s in run if s.status is Status.CURRENT} for run in (before, states))
    counts = Counter(state.status for state in states)
    summary = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
    return f"Built {len(now - then) or 'nothing'}. Now {summary}."


def where_to_read(workspace: Workspace) -> str:
    return (
        f"The board's exact pages: {exact_folder(workspace) / INDEX} "
        "(rounded ones, to pass around, are in reports/)"
    )
