"""Datasets of images, questions and true counts, read from and written to users' files."""

from countboard.datasets.captions import caption_candidates
from countboard.datasets.export import write_dataset
from countboard.datasets.records import Record
from countboard.datasets.sources import read_dataset

__all__ = ["Record", "caption_candidates", "read_dataset", "write_dataset"]
