"""How a track is described before it has items."""

from typing import Annotated, Literal

from pydantic import Field

from app.benchmarks.content import Line, Slug, Strict

Form = Literal["open", "closed", "caption"]
"""`open` asks for a number, `closed` lists the choices, `caption` is for contrastive models alone."""


class GeneratedSource(Strict):
    """Drawn by `countboard.generators`."""

    kind: Literal["generated"] = "generated"
    generator: str
    track: str


class HubSource(Strict):
    """Parquet files of a Hub dataset, downloaded at first use or imported from a copy."""

    kind: Literal["hub"] = "hub"
    repository: str
    files: str = Field(description="A glob within the repository.")
    revision: str = "main"
    rows: int | None = Field(None, description="A copy with another number of items is refused.")
    sha256: str | None = Field(None, description="A copy with another hash gets a warning.")


class FileSource(Strict):
    """A file that the operator imports."""

    kind: Literal["file"] = "file"
    file_name: str | None = None
    rows: int | None = None
    md5: str | None = None


Source = Annotated[GeneratedSource | HubSource | FileSource, Field(discriminator="kind")]


class TrackDefinition(Strict):
    name: Slug
    description: Line = ""
    source: Source = FileSource()
    form: Form = "open"
    prompt: str = Field("{question}", max_length=2000, description="Unused by generated tracks.")
    max_new_tokens: int = Field(64, ge=1, le=100_000)
