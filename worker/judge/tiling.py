"""Look at an image in parts too, so that small objects are seen and a cap on proposals caps no count."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from countboard.numbench.boxes import Floats, Proposals, poll, suppress
from countboard.numbench.judge_settings import DetectorSettings, JudgeSettings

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
    settings: DetectorSettings,
    judge: JudgeSettings,
) -> dict[str, Proposals]:
    """Each category's raw proposals, scored by the mean of a look at the whole image and a look in tiles."""
    whole = detector.look(image, categories, tile=False)
    found = {}
    for category, pieces in _in_tiles(detector, image, whole, settings.busy_limit, judge.tile_depth).items():
        close = suppress(pieces, judge.overlap)
        # A crowd can sink all the scores of the whole look, and then only the tiles show that it is one.
        busy = max(whole[category].busy, (close[:, 4] >= settings.busy_score).sum())
        if busy >= settings.busy_limit:
            found[category] = close
        else:
            boxes, votes = poll([suppress(whole[category].proposals, judge.overlap), close], judge.overlap)
            found[category] = np.column_stack([boxes, votes.mean(axis=1)])
    return found


def _in_tiles(
    detector: Proposer, image: Image.Image, whole: Mapping[str, Sighting], busy_limit: int, depth: int
) -> dict[str, Proposals]:
    """What the tiles hold, and what `whole` saw that no tile holds. An object in two tiles is there twice."""
    found = {category: sighting.proposals for category, sighting in whole.items()}
    if not found or depth == 0 or min(image.size) < _SMALLEST_SIDE:
        return found

    size = np.array(image.size * 2)
    windows = [np.rint(window * size) / size for window in _windows()]
    for category, proposals in found.items():
        # The wider margin leaves no gap between what the whole image keeps and what the tiles keep.
        fits = [_clear_of_cuts(proposals, window, 3 * _EDGE) for window in windows]
        found[category] = proposals[~np.any(fits, axis=0)]
    for window in windows:
        part = image.crop(tuple(np.rint(window * size).tolist()))
        sightings = detector.look(part, list(whole), tile=True)
        crowded = {category: seen for category, seen in sightings.items() if seen.busy >= busy_limit}
        closer = _in_tiles(detector, part, crowded, busy_limit, depth - 1)
        for category, sighting in sightings.items():
            proposals = closer.get(category, sighting.proposals)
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
