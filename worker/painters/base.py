"""What a NumBench run and an image generator agree on."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from countboard.images import NormalImage
from countboard.numbench.prompts import Prompt


@dataclass(frozen=True, slots=True)
class Order:
    """One image to draw."""

    prompt_id: str
    number: int
    """From 1."""
    text: str
    seed: int
    uploaded: str | None = None
    """In an upload, the hash of the stored image, unless it is marked as refused."""


@dataclass(frozen=True, slots=True)
class Refusal:
    """The generator would not draw this. A failure of the service is never a refusal."""

    reason: str


Painting = NormalImage | Refusal


class Painter(Protocol):
    def provenance(self) -> Mapping[str, Any]:
        """JSON facts needed to repeat the run. They may grow as it goes."""

    def paint(self, orders: Sequence[Order]) -> Generator[tuple[Order, Painting], None, None]:
        """Yield each order with its result, in any order, or raise RunFailure. Closing stops the work."""

    def close(self) -> None: ...


def orders_for(prompt: Prompt, uploaded: Mapping[str, str] | None = None) -> list[Order]:
    return [
        Order(prompt.id, number, prompt.text, seed, (uploaded or {}).get(str(number)))
        for number, seed in enumerate(prompt.seeds, 1)
    ]
