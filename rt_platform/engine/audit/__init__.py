"""Answers to an auditor: where a result came from, what changed, and whether it is intact."""
