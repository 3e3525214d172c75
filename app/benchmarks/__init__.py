"""Benchmarks: the curated pages, and the scores that others reported."""
