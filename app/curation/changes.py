"""What an admin may send. In a `...Change`, a field that is left out stays as it is."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, JsonValue, model_validator

from app.benchmarks.content import Content, Line, Markdown, Slug, Strict
from app.catalogue.entries import Figure, Filled, ScoreDate, SourceLink, Words
from app.tracks.importing import DEFAULT_PUBLISHER
from countboard.limits import MAX_COUNT, MAX_ID_CHARACTERS

Count = Annotated[int, Field(ge=0, le=MAX_COUNT)]
Quota = Annotated[int, Field(ge=0, le=1_000_000)]


def _example(**fields: JsonValue) -> ConfigDict:
    """The body that /docs shows."""
    return ConfigDict(json_schema_extra={"examples": [fields]})


class NewBenchmark(Content):
    model_config = _example(slug="coins", name="Coins")

    slug: Slug
    name: Filled
    publisher: Slug = DEFAULT_PUBLISHER
    published: bool = True


# A factory keeps a default that is never applied out of the API's description.
class BenchmarkChange(Content):
    model_config = _example(summary="What it tests, in one line.")

    slug: Slug = Field(default_factory=str)
    name: Filled = Field(default_factory=str)
    publisher: Slug = Field(default_factory=str)
    published: bool = Field(default_factory=bool)
    default_track: Slug = Field(default_factory=str)


class NewScore(Figure):
    model_config = _example(
        model="acme/eye-7b",
        protocol="all 200 photos",
        metric="accuracy_pct",
        value=87.9,
        source_url="https://example.com/paper",
    )


class ScoreChange(Strict):
    model_config = _example(value=87.9)

    model: Filled = Field(default_factory=str)
    variant: Words = Field(default_factory=str)
    protocol: Filled = Field(default_factory=str)
    metric: Filled = Field(default_factory=str)
    value: float = Field(default_factory=float, allow_inf_nan=False)
    date: ScoreDate = Field(default_factory=str)
    source_url: SourceLink = Field(default_factory=str)
    read_in: Literal["source", "copy"] = "source"


class TrackChange(Strict):
    model_config = _example(description="Photos of coins on a table.")

    description: Line = Field(default_factory=str)
    retired: bool = Field(
        default_factory=bool, description="A retired track keeps its board and takes no runs."
    )


class Correction(Strict):
    model_config = _example(item_id="ITEM_ID", count=4, reason="One is half hidden.")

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
    model_config = _example(run="RUN_ID", position=0, count=4, note="One is half hidden.")

    run: str = Field(max_length=MAX_ID_CHARACTERS, description="The run in which you saw the item.")
    position: Count = Field(description="The item's place in the run's track, from 0.")
    count: Count | None = Field(None, description="What you count. Leave it out if the item is ambiguous.")
    note: str = Field("", max_length=2000)


class ModelChange(Strict):
    model_config = _example(title="Eye 7B")

    title: Line = Field(default_factory=str)
    organization: Line = Field(default_factory=str)
    description: Markdown = Field(default_factory=str)
    parameters: int | None = Field(None, ge=0, le=10**15)
    listed: bool = Field(default_factory=bool, description="Shown even without a public run or a score.")


class Merger(Strict):
    model_config = _example(into="KEPT_MODEL")

    into: Filled = Field(description="The name of the model that is kept.")


class RunChange(Strict):
    model_config = _example(unranked_reason="Trained on the test.")

    unranked_reason: Filled | None = Field(
        None, description="Hides the run from boards. Null shows it again."
    )
    held: Literal[False] = Field(False, description="False approves a run that is held.")


class UserChange(Strict):
    model_config = _example(daily_quota=200)

    admin: bool = Field(default_factory=bool)
    suspended: bool = Field(default_factory=bool)
    daily_quota: Quota | None = Field(None, description="Null follows the site's setting.")
    concurrent_quota: Quota | None = None


class QueueChange(Strict):
    model_config = _example(paused=True)

    paused: bool = Field(default_factory=bool)
    hold_new_runs: bool = Field(default_factory=bool)
