"""Vector shapes, rasterised with exactly rounded arithmetic."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from countboard.generators.raster import Colour, Mask, Picture

Field = NDArray[np.float64]
Spot = tuple[float, float]

# Small sketches take several samples per pixel, so that details finer than a pixel still tint it.
LEAST_SAMPLES_ACROSS = 240


class Sketch:
    """A square to paint shapes on. x runs right and y down, from -1 to 1 across `diameter` pixels."""

    def __init__(self, diameter: float) -> None:
        self._side = 2 * math.ceil(diameter / 2)
        self._samples = math.ceil(LEAST_SAMPLES_ACROSS / self._side)
        across = self._side * self._samples
        axis = (2 * np.arange(across) + 1 - across) / (diameter * self._samples)
        self.x: Field = axis[None, :]
        self.y: Field = axis[:, None]
        self._colours = np.zeros((across, across, 3), np.uint8)
        self._covered = np.zeros((across, across), np.bool_)

    def mirror(self) -> None:
        """From now on, a shape given for the right half also appears on the left."""
        self.x = np.abs(self.x)

    def distance(self, spot: Spot) -> Field:
        across, down = self.x - spot[0], self.y - spot[1]
        return np.sqrt(across * across + down * down)

    def oval(self, centre: Spot, length: float, width: float, towards: Spot = (1, 0)) -> Mask:
        """An ellipse with the half axis `length` along `towards`, and the half axis `width` across it."""
        dx, dy = towards
        norm = math.sqrt(dx * dx + dy * dy)
        x, y = (self.x - centre[0]) / norm, (self.y - centre[1]) / norm
        along, across = (x * dx + y * dy) / length, (y * dx - x * dy) / width
        return along * along + across * across <= 1

    def stroke(self, start: Spot, end: Spot, radius: float) -> Mask:
        """A straight line with round ends."""
        dx, dy = end[0] - start[0], end[1] - start[1]
        x, y = self.x - start[0], self.y - start[1]
        along = np.clip((x * dx + y * dy) / (dx * dx + dy * dy), 0, 1)
        across, down = x - along * dx, y - along * dy
        return across * across + down * down <= radius * radius

    def polygon(self, corners: Sequence[Spot]) -> Mask:
        inside = np.zeros_like(self._covered)
        for (x0, y0), (x1, y1) in zip(corners, [*corners[1:], corners[0]], strict=True):
            if y0 != y1:
                crossing = x0 + (self.y - y0) * ((x1 - x0) / (y1 - y0))
                inside ^= ((y0 > self.y) != (y1 > self.y)) & (self.x < crossing)
        return inside

    def fill(self, region: Mask, colour: Colour) -> None:
        self._colours[region] = colour
        self._covered |= region

    def tint(self, region: Mask, colour: Colour, strength: Field | float) -> None:
        """Move what is painted in `region` towards a colour: not at all at strength 0, fully at 1."""
        weight = np.clip(np.broadcast_to(strength, region.shape)[region], 0, 1)[:, None]
        self._colours[region] = np.rint(self._colours[region] * (1 - weight) + np.array(colour) * weight)

    def picture(self) -> Picture:
        """A pixel that is at least half painted belongs to the object, in that part's mean colour."""
        blocks = (self._side, self._samples, self._side, self._samples)
        painted = self._covered.reshape(blocks).sum(axis=(1, 3))
        total = (
            (self._colours * self._covered[..., None]).reshape(*blocks, 3).sum(axis=(1, 3), dtype=np.int64)
        )
        pixels = total // np.maximum(painted, 1)[..., None]
        return Picture(pixels.astype(np.uint8), 2 * painted >= self._samples * self._samples)
