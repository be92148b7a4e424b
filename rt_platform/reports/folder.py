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


def schools_page_name(term: str) -> str:
    """Such as 2025/schools-T3.html."""
    return f"{term[:4]}/schools{term[4:]}.html"


def differs(path: Path, content: bytes) -> bool:
    return not path.is_file() or path.read_bytes() != content


def remove_all_but(links: Iterable[str], folder: Path) -> None:
    """Only pages of ours go: users may keep files of their own here."""
    patterns = [*(page_name(asset, ANY_YEAR) for asset in HEADINGS), f"{ANY_YEAR}/schools-T?.html"]
    ours = {page for pattern in patterns for page in folder.glob(pattern)}
    for page in ours - {folder / link for link in links}:
        page.unlink(missing_ok=True)
        with suppress(OSError):
            page.parent.rmdir()
