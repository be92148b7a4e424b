"""The pages' Jinja templates and their style sheet."""
