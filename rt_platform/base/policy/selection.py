"""The part of the policy that one asset reads, named by dotted keys such as probes.*.items."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from rt_platform.base.policy.model import Policy


def _value(node: Any, path: list[str]) -> Any:
    if not path:
        return node
    if path[0] == "*":
        return {name: _value(entry, path[1:]) for name, entry in node.items()}
    return _value(getattr(node, path[0]), path[1:])


def values_of(policy: Policy, keys: Iterable[str]) -> dict[str, Any]:
    """Each key's value as JSON, for a receipt."""
    values = {key: _value(policy, key.split(".")) for key in sorted(keys)}
    return to_jsonable_python(values)


def _keep(node: Any, paths: list[list[str]]) -> Any:
    if [] in paths:
        return node
    if not isinstance(node, BaseModel):
        return {name: _keep(entry, [path[1:] for path in paths]) for name, entry in node.items()}
    narrow = node.model_copy()
    vars(narrow).clear()
    for name in {path[0] for path in paths}:
        vars(narrow)[name] = _keep(getattr(node, name), [p[1:] for p in paths if p[0] == name])
    return narrow


def restricted(policy: Policy, keys: Iterable[str]) -> Policy:
    """A policy on which any other key raises AttributeError."""
    return _keep(policy, [key.split(".") for key in keys])
