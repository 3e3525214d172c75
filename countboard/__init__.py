"""Countboard's library: items, generators, files, the count reader and statistics."""

from countboard.reader import Reading, read_count

__all__ = ["Reading", "read_count"]
