"""Counting the objects in a generated image with an ensemble of detectors."""
