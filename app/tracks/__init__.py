"""Tracks and their items."""
