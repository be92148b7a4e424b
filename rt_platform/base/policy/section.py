"""The base of every policy table."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from rt_platform.base.schema.partition import TERM_PATTERN

Share = Annotated[float, Field(ge=0, le=1)]
Term = Annotated[str, StringConstraints(pattern=f"^{TERM_PATTERN}$")]
# These names become folder names, partition keys and Stan parameter labels.
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w -]*$", max_length=64)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Section(BaseModel):
    """A field's docstring is its comment in a new policy.toml and its entry in the manual.

    One that ends in "Assumed." is a default that no source gives; reports list those.
    """

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        defer_build=True,  # every command loads the policy, and only the whole is validated
        allow_inf_nan=False,
        validate_default=True,  # so that a default and the same value typed out hash alike
    )
