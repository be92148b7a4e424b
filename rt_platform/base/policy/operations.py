"""When deliveries are due, what one may lose, and who hears of a failure."""

from datetime import date, time, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

from pydantic import Field, HttpUrl, TypeAdapter, field_validator

from rt_platform.base.policy.section import Section, Share, Term, Text


class AcceptedLoss(Section):
    file: Text
    """The replaced file with its folder, such as "2025-T3/school-17.csv"."""
    keeps: int = Field(ge=0)
    """How many children, probes or rows the replacement keeps, as the error gives it."""
    reason: Text
    """Why the others are gone."""
    approved_by: Text
    """Who decided so."""


class Redelivery(Section):
    """A replaced file is compared with its last version."""

    max_lost_share: Share = 0.1
    """A file that loses over this share of its children, their probes or its scores blocks."""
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
    terms: dict[Term, tuple[date, date]] = {}
    """Term = its first and last day, such as "2025-T1" = [2025-01-28, 2025-04-04]. They say who
    was enrolled in it. A term that is not listed is that quarter of its year."""
    due: dict[Term, date] = {}
    """Term = the last day for its export, such as "2025-T3" = 2025-09-30. Later is overdue."""
    webhook: str | None = None
    """A URL for notices of failed runs, overdue terms and a broken policy, with no student data."""

    def days_of(self, term: str) -> tuple[date, date]:
        """A term's first and last day. One that is no quarter, such as T5, has the whole year."""
        year, number = int(term[:4]), int(term[-1])
        first, last = (number, number) if 1 <= number <= 4 else (1, 4)
        after = date(year + last // 4, 3 * last % 12 + 1, 1)
        return self.terms.get(term, (date(year, 3 * first - 2, 1), after - timedelta(days=1)))

    @field_validator("terms")
    @classmethod
    def _terms_are_in_order(
        cls, terms: dict[str, tuple[date, date]]
    ) -> dict[str, tuple[date, date]]:
        for term, (first, last) in terms.items():
            if first > last or abs(first.year - int(term[:4])) > 1:
                raise ValueError(f"{term} must have its first day first, and lie near its year")
        for earlier, later in pairwise(sorted(terms)):
            if terms[later][0] <= terms[earlier][1]:
                raise ValueError(f"{later} must begin after {earlier} ends")
        return terms

    @field_validator("webhook")
    @classmethod
    def _is_a_web_address(cls, url: str) -> str:
        return url and str(TypeAdapter(HttpUrl).validate_python(url))
