"""Image tokens as boxes on the image: which of them touch an object, and their attention as a heat map."""

import numpy as np
from numpy.typing import NDArray

from countboard.stats.scenes import Floats

Boxes = Floats
"""Rows of left, top, right and bottom, as fractions of the image. Padding lies outside 0 to 1."""
Flags = NDArray[np.bool_]

WHOLE = np.array([0.0, 0.0, 1.0, 1.0])
HEAT_CELLS = 24


def grid(rows: int, columns: int, area: Floats) -> Boxes:
    """An area cut into equal boxes, in reading order."""
    xs, ys = np.linspace(area[0], area[2], columns + 1), np.linspace(area[1], area[3], rows + 1)
    return np.stack([*np.meshgrid(xs[:-1], ys[:-1]), *np.meshgrid(xs[1:], ys[1:])], -1).reshape(-1, 4)


def tiled(rows: int, columns: int, side: int) -> Boxes:
    """Tiles in reading order and then the whole image, each of `side` by `side` tokens."""
    return np.concatenate([grid(side, side, area) for area in (*grid(rows, columns, WHOLE), WHOLE)])


def touching(boxes: Boxes, mask: Flags) -> Flags:
    """Which boxes hold at least one pixel of a mask."""
    pixels = np.rint(boxes.clip(0, 1) * np.tile(mask.shape[::-1], 2)).astype(int)
    return np.array([mask[top:bottom, left:right].any() for left, top, right, bottom in pixels])


def heat_map(boxes: Boxes, weights: Floats) -> list[str]:
    """Rows of digits over the image, where 9 is the cell with most attention and 0 is next to none."""
    edges = np.linspace(0, 1, HEAT_CELLS + 1)

    def shares(starts: Floats, stops: Floats) -> Floats:
        overlaps = np.minimum(stops[:, None], edges[1:]) - np.maximum(starts[:, None], edges[:-1])
        parts: Floats = overlaps.clip(min=0) / np.maximum(stops - starts, 1e-9)[:, None]
        return parts

    left, top, right, bottom = boxes.T
    heat = (shares(top, bottom).T * weights) @ shares(left, right)
    levels = np.rint(9 * heat / (heat.max() or 1)).astype(int)
    return ["".join(map(str, row)) for row in levels]
