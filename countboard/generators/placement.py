"""Random positions that keep objects apart."""

import numpy as np

from countboard.generators.chance import Chance
from countboard.generators.raster import Mask

Point = tuple[int, int]
"""A column and a row."""


def scatter(chance: Chance, count: int, allowed: Mask, spacing: int) -> list[Point]:
    """Pick `count` allowed points, any two of them at least `spacing` apart along one axis or both.

    Each point is uniform over those still free. A layout that runs out of room starts again rather than
    come up short, so the caller must allow room for `count` points.
    """
    points: list[Point] = []
    free = allowed.copy()
    while len(points) < count:
        choices = np.flatnonzero(free)
        if not choices.size:
            points, free = [], allowed.copy()
            continue
        y, x = divmod(int(choices[chance.below(choices.size)]), free.shape[1])
        free[max(0, y - spacing + 1) : y + spacing, max(0, x - spacing + 1) : x + spacing] = False
        points.append((x, y))
    return points
