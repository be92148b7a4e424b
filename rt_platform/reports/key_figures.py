"""The one figure that says most about an asset, for its page in the Dagster UI."""

from rt_platform.graph.recipe import Stored


def key_figure(asset: str, stored: Stored) -> bytes | None:
    """A small PNG from the asset's own tables, or None if no figure would say anything."""
    return None
