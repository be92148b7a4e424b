"""The policy's assumptions: keys whose default no source gives."""

from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any, NamedTuple

from pydantic import BaseModel

from rt_platform.base.policy.model import Policy

MARK = "Assumed."


class Assumption(NamedTuple):
    key: str
    meaning: str
    default: Any

    def value_in(self, policy: Policy) -> Any:
        return reduce(getattr, self.key.split("."), policy)


def assumptions(sections: Iterable[str]) -> list[Assumption]:
    """Those of these top-level tables, in the order of policy.toml."""
    return [
        assumption
        for name in sections
        for assumption in _within(Policy.model_fields[name].default, name)
    ]


def _within(defaults: BaseModel, prefix: str) -> Iterator[Assumption]:
    for name, field in type(defaults).model_fields.items():
        default, meaning = getattr(defaults, name), field.description or ""
        if isinstance(default, BaseModel):
            yield from _within(default, f"{prefix}.{name}")
        elif meaning.endswith(MARK):
            yield Assumption(f"{prefix}.{name}", meaning.removesuffix(MARK).strip(), default)
