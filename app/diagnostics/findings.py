"""What an inspection finds, as `Run.findings` stores it and the API gives it."""

from typing import Literal

from pydantic import Field

from countboard.stats.results import Interval, Result

Stage = Literal["vision", "projector", "language"]


class Looking(Result):
    """Where attention went while some answers were written."""

    n: int
    mas: float = Field(description="Modality Attention Share: attention on image tokens over all attention.")
    mas_by_layer: list[float]
    on_objects: float | None = Field(description="Of the attention on image tokens, the share on objects.")
    object_tokens: float | None = Field(description="What `on_objects` would be if attention were even.")
    objects_n: int = Field(description="The answers whose image has a located object.")


class Probe(Result):
    stage: Stage
    layer: int
    accuracy: float
    interval: Interval
    mae: float
    shuffled: float = Field(description="The accuracy of the same probe when trained on shuffled counts.")


class ProbeCurve(Result):
    n: int
    scenes: int
    folds: int
    most_common: float = Field(description="The accuracy of always giving the commonest count.")
    spoken: float = Field(description="The model's own accuracy on the same items.")
    spoken_interval: Interval
    probes: list[Probe] = Field(description="In the order that an image passes through the model.")

    def last(self, stage: Stage) -> Probe:
        return [probe for probe in self.probes if probe.stage == stage][-1]


class Components(Result):
    """Principal components of the last language layer. The statistics relate the first to the count."""

    explained: tuple[float, float]
    spearman: float
    linear_r2: float | None
    logarithmic_r2: float | None
    points: list[tuple[float, float, int]] = Field(
        description="Two components and the true count. Empty on a sealed track."
    )


class Findings(Result):
    right: Looking | None
    wrong: Looking | None
    curve: ProbeCurve | None
    components: Components | None
    summary: str = Field(description="What the curve shows, or why there is none.")
