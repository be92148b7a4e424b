"""When deliveries are due, what one may lose, and who hears of a failure."""

from datetime import date, time
from zoneinfo import ZoneInfo

from pydantic import Field, HttpUrl, TypeAdapter, field_validator

from rt_platform.base.policy.section import Section, Share, Term, Text


class AcceptedLoss(Section):
    file: Text
    """The replaced file with its folder, such as "2025-T3/school-17.csv"."""
    keeps: int = Field(ge=0)
    """How many of its children the replacement keeps, as the error gives it."""
    reason: Text
    """Why the others are gone."""
    approved_by: Text
    """Who decided so."""


class Redelivery(Section):
    """A replaced file is compared with its last version."""

    max_lost_share: Share = 0.1
    """A file that loses more than this share of its children blocks, as it may be cut short."""
    accepted: list[AcceptedLoss] = []
    """Replacements that rightly have fewer children."""


class Calendar(Section):
    """The school calendar, and unattended runs."""

    timezone: ZoneInfo = ZoneInfo("UTC")
    """The schools' time zone, such as "Australia/Melbourne"."""
    run_at: time = time(2, 0)
    """The local time of the nightly run. Restart the UI after changing it or the time zone."""
    settle_sec: float = Field(120, ge=0)
    """Unattended runs wait until a year's inbox folders have been unchanged for this long."""
    due: dict[Term, date] = {}
    """Term = the last day for its export, such as "2025-T3" = 2025-09-30. Later is overdue."""
    webhook: str | None = None
    """A URL for notices of failed runs, overdue terms and a broken policy, with no student data."""

    @field_validator("webhook")
    @classmethod
    def _is_a_web_address(cls, url: str) -> str:
        return url and str(TypeAdapter(HttpUrl).validate_python(url))
