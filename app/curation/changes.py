"""What an admin may send. In a `...Change`, a field that is left out stays as it is."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from app.benchmarks.content import Content, Line, Markdown, Slug, Strict
from app.catalogue.entries import Filled, ScoreDate, SourceLink, Words
from app.tracks.importing import DEFAULT_PUBLISHER
from countboard.limits import MAX_COUNT, MAX_ID_CHARACTERS

Count = Annotated[int, Field(ge=0, le=MAX_COUNT)]
Quota = Annotated[int, Field(ge=0, le=1_000_000)]


class NewBenchmark(Content):
    slug: Slug
    name: Filled
    publisher: Slug = DEFAULT_PUBLISHER
    published: bool = True


# A factory keeps a default that is never applied out of the API's description.
class BenchmarkChange(Content):
    slug: Slug = Field(default_factory=str)
    name: Filled = Field(default_factory=str)
    publisher: Slug = Field(default_factory=str)
    published: bool = Field(default_factory=bool)
    default_track: Slug = Field(default_factory=str)


class ScoreChange(Strict):
    model: Filled = Field(default_factory=str)
    variant: Words = Field(default_factory=str)
    protocol: Filled = Field(default_factory=str)
    metric: Filled = Field(default_factory=str)
    value: float = Field(default_factory=float, allow_inf_nan=False)
    date: ScoreDate = Field(default_factory=str)
    source_url: SourceLink = Field(default_factory=str)
    read_in: Literal["source", "copy"] = "source"


class TrackChange(Strict):
    description: Line = Field(default_factory=str)
    retired: bool = Field(
        default_factory=bool, description="A retired track keeps its board and takes no runs."
    )


class Correction(Strict):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"item_id": "ITEM_ID", "count": 4, "reason": "One is half hidden."}]}
    )

    item_id: str = Field(min_length=1, max_length=MAX_ID_CHARACTERS)
    count: Count | None = Field(None, description="The true count. Leave it out to drop the item.")
    drop: bool = False
    alone: bool = Field(False, description="Leave the other prompts about the same objects as they are.")
    reason: Filled = Field(description="Anyone may read it.")

    @model_validator(mode="after")
    def _one_remedy(self) -> Self:
        if self.drop == (self.count is not None):
            raise ValueError("Give either the true count or drop, not both")
        return self


class NewReport(Strict):
    run: str = Field(max_length=MAX_ID_CHARACTERS, description="The run in which you saw the item.")
    position: Count = Field(description="The item's place in the run's track, from 0.")
    count: Count | None = Field(None, description="What you count. Leave it out if the item is ambiguous.")
    note: str = Field("", max_length=2000)


class ModelChange(Strict):
    title: Line = Field(default_factory=str)
    organization: Line = Field(default_factory=str)
    description: Markdown = Field(default_factory=str)
    parameters: int | None = Field(None, ge=0, le=10**15)
    listed: bool = Field(default_factory=bool, description="Shown even without a public run or a score.")


class Merger(Strict):
    into: Filled = Field(description="The name of the model that is kept.")


class RunChange(Strict):
    unranked_reason: Filled | None = Field(
        None, description="Hides the run from boards. Null shows it again."
    )
    held: Literal[False] = Field(False, description="False approves a run that is held.")


class UserChange(Strict):
    admin: bool = Field(default_factory=bool)
    suspended: bool = Field(default_factory=bool)
    daily_quota: Quota | None = Field(None, description="Null follows the site's setting.")
    concurrent_quota: Quota | None = None


class QueueChange(Strict):
    paused: bool = Field(default_factory=bool)
    hold_new_runs: bool = Field(default_factory=bool)
