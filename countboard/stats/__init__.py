"""Scores, intervals and tests. `docs/statistics.md` gives every formula."""
