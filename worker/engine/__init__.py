"""Asking a generative vision model: a plain path, and a fast one that gives the same replies."""
