"""Items, and what a model made of them."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

NUMBER_ONLY = "Answer with a single number."

Drawing = Mapping[str, Any]
"""The JSON recipe of a generated image. Its `generator` key names the module that draws it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Candidate:
    """One sentence that a contrastive model may pick, and the count that it states."""

    count: int
    sentence: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """One question about one image."""

    id: str
    question: str
    prompt: str
    """The text exactly as a generative model gets it."""
    count: int
    image: str
    """SHA-256 of the stored image, or `digest(drawing)`. Items that share an image share it."""
    drawing: Drawing | None = None
    scene: str
    """Items of one scene are not independent: intervals and tests treat them as one cluster."""
    object: str | None = None
    factors: Mapping[str, str] = field(default_factory=dict)
    ranked: bool = True
    hint: int | None = None
    """The false count that the prompt suggests, if it suggests one."""
    caption: str | None = None
    """States the count, so it never reaches a generative model. Kept to detect leaks in uploads."""
    candidates: tuple[Candidate, ...] = ()


class Outcome(StrEnum):
    CORRECT = "correct"
    MISCOUNTED = "miscounted"
    UNREAD = "unread"
    TRUNCATED = "truncated"


@dataclass(frozen=True, slots=True)
class Observation:
    """An item with the count read from a run's reply: the input of every statistic."""

    item: Item
    count: int | None
    outcome: Outcome


def open_prompt(question: str) -> str:
    """The prompt of every built-in open track."""
    return f"{question}\n{NUMBER_ONLY}"


def digest(value: object) -> str:
    """SHA-256 of a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
