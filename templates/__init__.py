"""Jinja templates and static files."""
