"""Runs: one model, with its settings, on one track."""
