"""Badges, feeds and files that carry results elsewhere."""
