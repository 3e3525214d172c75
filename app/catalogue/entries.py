"""The shape of a catalogue's files."""

from pydantic import Field

from app.benchmarks.content import Content, Line, Slug
from app.tracks.definitions import TrackDefinition


class BenchmarkEntry(Content):
    """`benchmarks/<slug>.yaml`."""

    slug: Slug
    publisher: Slug
    name: Line = Field(min_length=1)
    published: bool = True
    default_track: Slug | None = None
    tracks: list[TrackDefinition] = []
