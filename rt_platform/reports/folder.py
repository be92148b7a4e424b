"""Where the pages lie, under reports/ and under restricted/reports/ alike."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from rt_platform.reports.tables import HEADINGS
from rt_platform.workspace import Workspace

INDEX = "index.html"
ANY_YEAR = "[0-9]" * 4


def exact_folder(workspace: Workspace) -> Path:
    return workspace.restricted / "reports"


def page_name(asset: str, year: str) -> str:
    """Such as 2025/response_times.html."""
    return f"{year}/{asset.removeprefix('report_')}.html"


def differs(path: Path, content: bytes) -> bool:
    return not path.is_file() or path.read_bytes() != content


def remove_all_but(links: Iterable[str], folder: Path) -> None:
    """Only pages of ours go: users may keep files of their own here."""
    ours = {page for asset in HEADINGS for page in folder.glob(page_name(asset, ANY_YEAR))}
    for page in ours - {folder / link for link in links}:
        page.unlink(missing_ok=True)
        with suppress(OSError):
            page.parent.rmdir()
