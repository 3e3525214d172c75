"""Countboard's library: items, generators, files, the count reader and statistics."""
