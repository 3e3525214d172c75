"""Tracks for image generators: their prompts, uploads, results and pages."""
