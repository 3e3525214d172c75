"""Changing and recording a model's attention, and probing its states."""
