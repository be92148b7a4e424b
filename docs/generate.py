"""Writes the manual's two reference pages from the declarations. `make docs` runs it."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from rt_platform.assets.catalogue import CATALOGUE
from rt_platform.base.policy.model import Policy
from rt_platform.base.policy.template import entry_type, toml_value
from rt_platform.base.schema.table import Column

NOTICE = "<!-- Written by `make docs`. Edit the declarations, not this page. -->"


def _row(*cells: str) -> str:
    return f"| {' | '.join(' '.join(cell.split()).replace('|', '&#124;') for cell in cells)} |"


def _values(column: Column) -> str:
    limits = {"from": column.minimum, "to": column.maximum}
    remarks = [", ".join(f"`{value}`" for value in column.allowed) or column.kind]
    remarks += [f"{word} {limit:g}" for word, limit in limits.items() if limit is not None]
    return " ".join(remarks) + (", or blank" if column.nullable else "")


def data_dictionary() -> Iterator[str]:
    yield from ["# Data dictionary", "", NOTICE, ""]
    yield "Every table here can be given to `rt-platform export`. Key columns are in bold."
    described: dict[tuple[Column, ...], str] = {}
    for recipe in CATALOGUE.recipes.values():
        yield from ["", f"## {recipe.name}", "", recipe.description]
        if inputs := dict.fromkeys(f"`{read.asset}`" for read in recipe.reads):
            yield f"Made from {', '.join(inputs)}."
        for table in recipe.tables:
            added = "".join(f" `{name}`" for name in CATALOGUE.partition_columns(table))
            yield from ["", f"**`{table.name}`**: a row is {table.grain}."]
            yield from [f"Its partition adds:{added}."] if added else []
            yield from ["It also has the policy's subgroup columns."] if table.has_subgroups else []
            if (twin := described.setdefault(table.columns, table.name)) != table.name:
                yield f"Its columns are those of `{twin}`."
                continue
            yield from ["", _row("column", "values", "meaning"), "|---|---|---|"]
            for column in table.columns:
                name = f"**`{column.name}`**" if column.name in table.key else f"`{column.name}`"
                yield _row(name, _values(column), column.meaning)


def _section(kind: type[BaseModel], path: str, meaning: str) -> Iterator[str]:
    yield from ["", f"## `{path or 'Top level'}`", "", meaning.split("\n\n")[0]]
    yield from ["", _row("key", "default", "meaning"), "|---|---|---|"]
    inner: list[str] = []
    for name, field in kind.model_fields.items():
        key, default = f"{path}.{name}".lstrip("."), field.get_default(call_default_factory=True)
        if isinstance(default, BaseModel):
            inner += _section(type(default), key, field.description or default.__doc__ or "")
            continue
        shown = "required" if field.is_required() else "none"
        if entry := entry_type(field.annotation):
            inner += _section(entry, f"{key}.*", f"One entry of `{key}`.")
            shown = ", ".join(default) if isinstance(default, dict) and default else shown
        if shown == "none" and default not in (None, [], {}):
            shown = f"`{toml_value(default)}`"
        yield _row(f"`{name}`", shown, field.description or "")
    yield from inner


def policy_reference() -> Iterator[str]:
    yield from ["# Policy reference", "", NOTICE, ""]
    yield '"Assumed." marks a default that none of the published sources gives.'
    yield from _section(Policy, "", "Keys and tables that belong to no section.")


def pages() -> dict[Path, str]:
    made = {"data-dictionary.md": data_dictionary(), "policy-reference.md": policy_reference()}
    return {Path(__file__).with_name(name): "\n".join(lines) + "\n" for name, lines in made.items()}


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
