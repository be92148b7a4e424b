"""What the UI and the daemon load."""

from rt_platform.assets.graph import graph_definitions

defs = graph_definitions()
