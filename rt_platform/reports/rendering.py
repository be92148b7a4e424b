"""Fills a template. Every value is escaped, unless it is a drawing of ours."""

import re
from datetime import date
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from rt_platform.reports import rounding


def day(when: date) -> str:
    return f"{when.day} {when:%B %Y}"


def _with_code(text: str) -> Markup:
    """Sets what stands between backticks as a command."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("rt_platform.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"day": day, "with_code": _with_code}
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values, exact=rounding.is_exact())
