"""Writes a policy as TOML, with a comment on each key."""

import textwrap
from collections.abc import Iterator
from typing import Any, get_args

import tomli_w
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.section import Section

_PREAMBLE = """\
# The cuts, priors and conventions behind every result. Delete a key to get its default.
# "Assumed." marks a default that none of the published sources gives.
"""


def render_policy(policy: Policy) -> str:
    return _PREAMBLE + "\n".join(_section(policy, "", commented=True)) + "\n"


def entry_type(annotation: Any) -> type[Section] | None:
    """The section that a list or table of the policy holds, if it holds sections."""
    entries = [a for a in get_args(annotation) if isinstance(a, type) and issubclass(a, Section)]
    return entries[0] if entries else None


def _comment(text: str | None) -> list[str]:
    return textwrap.wrap(text or "", 98, initial_indent="# ", subsequent_indent="# ")


def _quoted(name: str) -> str:
    return tomli_w.dumps({name: 0}).removesuffix(" = 0\n")


def toml_value(value: Any) -> str:
    """A value as it is typed in policy.toml, on one line."""
    value = to_jsonable_python(value, exclude_none=True, fallback=str)
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_quoted(k)} = {toml_value(v)}' for k, v in value.items())}}}"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").strip()


def _section(section: BaseModel, prefix: str, *, commented: bool) -> Iterator[str]:
    tables: list[str] = []
    for name, field in type(section).model_fields.items():
        value, entry = getattr(section, name), entry_type(field.annotation)
        comment = _comment(field.description) if commented else []
        if isinstance(value, BaseModel):
            tables += ["", *(comment or _comment(type(value).__doc__)), f"[{prefix}{name}]"]
            tables += _section(value, f"{prefix}{name}.", commented=commented)
        elif entry and value is not None:
            tables += ["", *comment, *_entries(value, entry, prefix + name)]
        elif entry and entry in get_args(field.annotation):  # an optional table
            tables += ["", *comment, f"# [{prefix}{name}]", *_blank_keys(entry)] * commented
        elif isinstance(value, dict):
            # An empty table stays a comment, so that users can add theirs anywhere in the file.
            tables += ["", *comment, f"{'' if value else '# '}[{prefix}{name}]"]
            tables += [f"{_quoted(key)} = {toml_value(item)}" for key, item in value.items()]
        elif value is None:
            yield from [*comment, f"# {name} ="] if commented else []
        elif commented or value != field.default:
            yield from [*comment, f"{name} = {toml_value(value)}"]
    yield from tables


def _blank_keys(entry: type[Section]) -> list[str]:
    return [f"# {name} =    # {field.description}" for name, field in entry.model_fields.items()]


def _entries(value: Any, entry: type[Section], path: str) -> Iterator[str]:
    """A list or table of sections. Only the first entry carries the comments."""
    if not value:
        yield f"# [{path}.NAME]" if isinstance(value, dict) else f"# [[{path}]]"
        yield from _blank_keys(entry)
        return
    if isinstance(value, dict):
        headed = [(f"{path}.{_quoted(name)}", "[{}]", item) for name, item in value.items()]
    else:
        headed = [(path, "[[{}]]", item) for item in value]
    for index, (name, header, item) in enumerate(headed):
        yield ("\n" if index else "") + header.format(name)
        yield from _section(item, f"{name}.", commented=index == 0)
