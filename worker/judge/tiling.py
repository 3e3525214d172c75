"""Look at a crowded image in parts, so that a detector's cap on proposals does not cap the count."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from countboard.numbench.boxes import Floats, Proposals

_TILE = 0.6
"""Of the image's side. Neighbours share a fifth of it, so a smaller object is whole in some tile."""
_EDGE = 0.006
"""Of the image's side. A box this near to a cut may be part of an object."""
_SMALLEST_SIDE = 32


@dataclass(frozen=True, slots=True)
class Sighting:
    """What one pass of a detector found of one category."""

    proposals: Proposals
    busy: int
    """How many of the proposals that this category could use are taken."""


class Proposer(Protocol):
    def knows(self, category: str) -> bool: ...

    def look(self, image: Image.Image, categories: Sequence[str], *, tile: bool) -> dict[str, Sighting]: ...


def propose(
    detector: Proposer,
    image: Image.Image,
    categories: Sequence[str],
    *,
    busy_limit: int,
    depth: int,
    tile: bool = False,
) -> dict[str, Proposals]:
    """Each category's raw proposals. An object that two tiles share is in them twice."""
    sightings = detector.look(image, categories, tile=tile)
    found = {category: sighting.proposals for category, sighting in sightings.items()}
    crowded = [category for category, sighting in sightings.items() if sighting.busy >= busy_limit]
    if not crowded or depth == 0 or min(image.size) < _SMALLEST_SIDE:
        return found

    size = np.array(image.size * 2)
    windows = [np.rint(window * size) / size for window in _windows()]
    for category in crowded:
        # The wider margin leaves no gap between what the whole image keeps and what the tiles keep.
        fits = [_clear_of_cuts(found[category], window, 3 * _EDGE) for window in windows]
        found[category] = found[category][~np.any(fits, axis=0)]
    for window in windows:
        part = image.crop(tuple(np.rint(window * size).tolist()))
        in_part = propose(detector, part, crowded, busy_limit=busy_limit, depth=depth - 1, tile=True)
        for category, proposals in in_part.items():
            boxes = np.tile(window[:2], 2) + proposals[:, :4] * np.tile(window[2:] - window[:2], 2)
            placed = np.column_stack([boxes, proposals[:, 4]])
            found[category] = np.concatenate([found[category], placed[_clear_of_cuts(placed, window, _EDGE)]])
    return found


def _windows() -> list[Floats]:
    starts = itertools.product((0.0, 1 - _TILE), repeat=2)
    return [np.array([left, top, left + _TILE, top + _TILE]) for left, top in starts]


def _clear_of_cuts(proposals: Proposals, window: Floats, margin: float) -> NDArray[np.bool_]:
    """Which boxes lie in the window, away from those of its edges that are not the image's own."""
    after_start = (window[:2] == 0) | (proposals[:, :2] > window[:2] + margin)
    before_end = (window[2:] == 1) | (proposals[:, 2:4] < window[2:] - margin)
    return np.asarray((after_start & before_end).all(axis=1))
