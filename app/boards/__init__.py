"""Leaderboards and comparisons."""
