"""Reads policy.toml, strictly."""

import re
import tomllib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rt_platform.base.policy.consistency import check_consistency
from rt_platform.base.policy.model import Policy
from rt_platform.errors import PolicyError


def load_policy(path: Path) -> Policy:
    try:
        return _policy_in(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise PolicyError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise PolicyError(
            f"{path.name} is not valid TOML: {error}. Mend that line. Curly quotes and no-break "
            "spaces, pasted from a document, are common causes."
        ) from None


@lru_cache(maxsize=4)  # each step reads the file several times
def _policy_in(text: str) -> Policy:
    return parse_policy(tomllib.loads(text))


def parse_policy(values: Mapping[str, Any]) -> Policy:
    policy = parse_pinned_policy(values)
    try:
        check_consistency(policy)
    except ValueError as contradiction:
        raise PolicyError(f"policy.toml: {contradiction}.") from None
    return policy


def parse_pinned_policy(values: Mapping[str, Any]) -> Policy:
    """A closed period's policy cannot be edited, so a stricter release must not refuse it."""
    try:
        return Policy.model_validate(values)
    except ValidationError as error:
        raise PolicyError("\n".join(_describe(fault) for fault in error.errors())) from None


def _describe(fault: Mapping[str, Any]) -> str:
    # Pydantic adds a step for each type that a key may have, such as list[constrained-str].
    steps = (str(part) for part in fault["loc"])
    key = ".".join(step for step in steps if not re.search(r"\[.*\]$|^constrained-", step))
    problem = {
        "extra_forbidden": "unknown key. Check its spelling and its table, or remove it",
        "missing": "this key is required",
    }.get(fault["type"], fault["msg"].removeprefix("Value error, ").rstrip("."))
    return f"policy.toml, {key}: {problem}." if key else f"policy.toml: {problem}."
