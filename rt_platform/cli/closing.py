"""Commands that decide what the store holds still, and what it lets go."""

from typing import Annotated

import typer

from rt_platform.cli.options import HERE, WorkspaceOption, resolve

Period = Annotated[str, typer.Argument(metavar="TERM|YEAR", help="Such as 2025-T3 or 2025.")]


def close(period: Period, workspace: WorkspaceOption = HERE) -> None:
    """Hold a term's or year's results still against new files, policy and releases."""
    from rt_platform.assets.catalogue import CATALOGUE
    from rt_platform.engine.graph import pinning

    pin = pinning.close(resolve(workspace).workspace, CATALOGUE, period)
    typer.echo(f"Closed {period}, with {len(pin.versions)} results. Its files may now be archived.")


def reopen(period: Period, workspace: WorkspaceOption = HERE) -> None:
    """Let a closed term or year follow the inbox and the policy again."""
    from rt_platform.assets.catalogue import CATALOGUE
    from rt_platform.engine.graph import pinning

    pinning.reopen(resolve(workspace).workspace, CATALOGUE, period)
    typer.echo(f"Reopened {period}. The next run takes in whatever changed while it was closed.")


def freeze(
    cohort: Annotated[str, typer.Argument(help="Such as 2025.")],
    name: Annotated[str, typer.Argument(help="What the policy will call it.")],
    workspace: WorkspaceOption = HERE,
    achievement_only: Annotated[
        bool, typer.Option("--achievement-only", help="Leave out all that reads response times.")
    ] = False,
) -> None:
    """Name a cohort's calibrations, thresholds and cuts, so that the policy can score from them."""
    from rt_platform.assets.catalogue import CATALOGUE
    from rt_platform.engine.graph import pinning

    resolver = resolve(workspace)
    pin = pinning.freeze(resolver.workspace, CATALOGUE, cohort, name, times=not achievement_only)
    if pin.unfrozen:
        typer.echo(f"These are left out, and are fitted as usual: {', '.join(pin.unfrozen)}.")
    year = next(int(each.year) for each in resolver.periods.cohorts if each.cohort == cohort)
    typer.echo(
        f"Froze {len(pin.versions)} results. To score from them, put either line or both under "
        "[calibration.frozen] in policy.toml:\n"
    )
    if not resolver.periods.policy.calibration.frozen:  # TOML refuses a second heading
        typer.echo("[calibration.frozen]")
    typer.echo(f'"{cohort}" = "{name}"  # for its own late schools and later terms')
    typer.echo(f'"{year + 1}" = "{name}"  # for next year, which a release needs')


def reinstate(student_id: str, workspace: WorkspaceOption = HERE) -> None:
    """Undo a mistaken withdrawal. The child's rows come back from the inbox."""
    from rt_platform.engine.graph import consent

    if consent.reinstate(resolve(workspace).workspace, student_id):
        typer.echo(
            "Reinstated. The next run takes the child's rows from the inbox. In a closed term "
            "whose files are there, the child is banded by its cuts; other closed results stay "
            "without the child until you reopen them."
        )
    else:
        typer.echo("Noted that this child is not the withdrawn one. Run again.")


def prune(
    workspace: WorkspaceOption = HERE,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list them.")] = False,
) -> None:
    """Remove old versions that no current, closed, frozen or exported result rests on."""
    from rt_platform.assets.catalogue import CATALOGUE
    from rt_platform.engine.audit import pruning

    sizes = pruning.prune(resolve(workspace).workspace, CATALOGUE, dry_run=dry_run)
    for folder in sizes:
        typer.echo(" ".join(folder.parts[-3:]))
    verb = "Would remove" if dry_run else "Removed"
    typer.echo(f"{verb} {len(sizes)} versions, {sum(sizes.values()) / 1e6:.1f} MB.")
