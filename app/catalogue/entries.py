"""The shape of a catalogue's files."""

import unicodedata
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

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


def _real_date(text: str) -> str:
    if text:
        date.fromisoformat(f"{text}-01-01"[:10])
    return text


def _tidied(text: str) -> str:
    """Scores are matched by these words, so a stray space must not make a second one."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _filled(text: str) -> str:
    if not text:
        raise ValueError("Fill this in")
    return text


Words = Annotated[Line, AfterValidator(_tidied)]
Filled = Annotated[Words, AfterValidator(_filled)]
ScoreDate = Annotated[str, Field(pattern=r"^([0-9]{4}(-[0-9]{2}){0,2})?$"), AfterValidator(_real_date)]
SourceLink = Annotated[Link, Field(min_length=1)]


def check_range(metric: str, value: float) -> None:
    if metric.endswith("_pct") and not 0 <= value <= 100:
        raise ValueError(f"{metric} is a percentage, from 0 to 100")


class Figure(Strict):
    """A reported score, apart from its benchmark."""

    protocol: Filled
    model: Filled
    variant: Words = ""
    metric: Filled
    value: float = Field(allow_inf_nan=False)
    date: ScoreDate = ""
    source_url: SourceLink
    read_in: Literal["source", "copy"] = "source"

    @field_validator("value")
    @classmethod
    def _in_range(cls, value: float, info: ValidationInfo) -> float:
        check_range(info.data.get("metric", ""), value)
        return value


class ScoreEntry(Figure):
    """One row of `reported-scores.csv`."""

    benchmark: Slug


@dataclass(frozen=True)
class Catalogue:
    benchmarks: list[BenchmarkEntry]
    models: list[ModelEntry]
    scores: list[ScoreEntry]
