"""The Dagster layer: it connects recipes to assets, jobs and sensors, and holds no rules."""
