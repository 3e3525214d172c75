"""A catalogue that loads quickly, and whose import does not bring in the web application."""

import functools
from dataclasses import replace

from app.catalogue.files import read_catalogue


@functools.cache
def bare_catalogue():
    """One shipped benchmark that has no generated track, with a few of its scores."""
    catalogue = read_catalogue()
    [entry] = [entry for entry in catalogue.benchmarks if entry.slug == "countbench"]
    scores = [score for score in catalogue.scores if score.benchmark == entry.slug][:5]
    benchmarks = [entry.model_copy(update={"related": []})]
    return replace(catalogue, benchmarks=benchmarks, models=catalogue.models[:5], scores=scores)
