"""Options that several commands take."""

from difflib import get_close_matches
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from rt_platform.engine.graph.resolver import Resolver

HERE = Path()
WorkspaceOption = Annotated[
    Path,
    typer.Option(
        "--workspace",
        "-w",
        envvar="RT_PLATFORM_WORKSPACE",
        show_default="the current folder",
        help="The workspace's folder.",
    ),
]
PartitionOption = Annotated[
    str | None,
    typer.Option("--partition", metavar="KEY", help="Only this year, term or cohort."),
]


StaleOkOption = Annotated[
    bool, typer.Option("--stale-ok", help="Take the last good version of what is not current.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print a JSON list.")]
TableArgument = Annotated[str, typer.Argument(help="An asset's name, or ASSET.PART.")]


class FileFormat(StrEnum):
    CSV = "csv"
    PARQUET = "parquet"
    XLSX = "xlsx"


def export_folder(path: Path | None) -> Path | None:
    if path and path.suffix.lower().removeprefix(".") in list(FileFormat):
        raise typer.BadParameter("With --by or --all, --out names a folder, and not a file.")
    return path and path.expanduser()


def time_option(name: str, text: str) -> Any:
    return typer.Option(name, metavar="TIME", help=text)


def table_file(path: Path | None) -> Path | None:
    from rt_platform.engine.exporting import WRITERS

    if path and path.suffix.lower() not in WRITERS:
        raise typer.BadParameter(f"Name a file that ends in {', '.join(WRITERS)}.")
    return path and path.expanduser()


TableFileOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", callback=table_file, help="A .csv, .parquet or .xlsx file."),
]


def known_asset(name: str) -> str:
    from rt_platform.assets.catalogue import CATALOGUE

    if name not in CATALOGUE.recipes:
        nearest = " or ".join(get_close_matches(name, CATALOGUE.recipes))
        hint = f"Did you mean {nearest}?" if nearest else "`rt-platform status` lists them."
        raise typer.BadParameter(f"No asset is named {name}. {hint}")
    return name


def resolve(root: Path, partition: str | None = None) -> "Resolver":
    """The state of the workspace that the user named."""
    from rt_platform.assets.catalogue import CATALOGUE
    from rt_platform.engine.graph.resolver import Resolver
    from rt_platform.workspace import Workspace

    resolver = Resolver(Workspace.open(root), CATALOGUE)
    resolver.periods.require(partition)
    return resolver
