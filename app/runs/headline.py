"""The one figure that a run is ranked by, in the words that must go with it."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Headline:
    name: str
    value: float | None
    interval: tuple[float, float] | None
    figure: str
    """Clear without a heading: `37.5%` is an accuracy, and `0.412 CCS` is not."""
    phrase: str
    """For a sentence."""
    bounds: tuple[str, ...]
    """The ends of the interval, as text."""
    tally: str


def of_counting(metrics: dict[str, Any]) -> Headline:
    value, interval = metrics.get("accuracy"), metrics.get("accuracy_interval")
    figure = "–" if value is None else f"{value:.1%}"
    return Headline(
        name="Accuracy",
        value=value,
        interval=interval,
        figure=figure,
        phrase=f"{figure} accuracy",
        bounds=tuple(f"{end:.1%}" for end in interval or ()),
        tally=f"{metrics.get('correct', 0):,} of {metrics.get('total', 0):,}",
    )


def of_painting(metrics: dict[str, Any]) -> Headline:
    value, interval = metrics["score"], metrics["score_interval"]
    return Headline(
        name="Confident Count Score",
        value=value,
        interval=interval,
        figure=f"{value:.3f} CCS",
        phrase=f"a Confident Count Score of {value:.3f}",
        bounds=tuple(f"{end:.3f}" for end in interval),
        tally=f"{round(metrics['accuracy'] * metrics['images']):,} of {metrics['images']:,} images",
    )
