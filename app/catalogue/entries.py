"""The shape of a catalogue's files."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from app.benchmarks.content import Content, Line, Link, Markdown, Slug, Strict
from app.tracks.definitions import TrackDefinition


class BenchmarkEntry(Content):
    """`benchmarks/<slug>.yaml`."""

    slug: Slug
    publisher: Slug
    name: Line = Field(min_length=1)
    published: bool = True
    default_track: Slug | None = None
    tracks: list[TrackDefinition] = Field([])


class ModelEntry(Strict):
    """One entry of `models.yaml`."""

    name: Line
    title: Line = ""
    organization: Line = ""
    description: Markdown = ""


class ScoreEntry(Strict):
    """One row of `reported-scores.csv`."""

    benchmark: Slug
    protocol: Line = Field(min_length=1)
    model: Line
    variant: Line = ""
    metric: Line = Field(min_length=1)
    value: float = Field(allow_inf_nan=False)
    date: str = Field("", pattern=r"^(\d{4}(-\d{2}){0,2})?$")
    source_url: Link = Field(min_length=1)
    read_in: Literal["source", "copy"] = "source"


@dataclass(frozen=True)
class Catalogue:
    benchmarks: list[BenchmarkEntry]
    models: list[ModelEntry]
    scores: list[ScoreEntry]
