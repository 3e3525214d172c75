"""Textured apples, butterflies and people. Each is one connected piece inside the sketch's unit circle."""

from dataclasses import dataclass

import numpy as np

from countboard.generators.raster import Colour
from countboard.generators.sketch import Field, Sketch

INK: Colour = (28, 22, 22)
LIGHT: Colour = (255, 246, 228)
BROWN: Colour = (92, 56, 28)


@dataclass(frozen=True, slots=True)
class Palette:
    main: Colour
    """Also the colour of the object's silhouette and of its dot."""
    second: Colour
    skin: Colour = (236, 184, 146)


APPLE_PALETTES = (
    Palette((186, 34, 34), (238, 160, 76)),
    Palette((170, 18, 36), (226, 72, 56)),
    Palette((196, 28, 44), (246, 206, 90)),
    Palette((112, 172, 36), (206, 220, 84)),
)
BUTTERFLY_PALETTES = (
    Palette((240, 112, 16), (255, 196, 56)),
    Palette((28, 104, 226), (104, 212, 250)),
    Palette((146, 62, 200), (240, 156, 222)),
    Palette((216, 40, 52), (255, 168, 72)),
)
PERSON_PALETTES = (
    Palette((212, 44, 44), (44, 72, 130), skin=(236, 184, 146)),
    Palette((36, 112, 208), (64, 62, 70), skin=(150, 98, 62)),
    Palette((34, 146, 78), (48, 66, 112), skin=(210, 150, 106)),
    Palette((236, 124, 24), (58, 84, 128), skin=(118, 76, 50)),
)


def apple(sketch: Sketch, palette: Palette) -> None:
    x, y = sketch.x, sketch.y
    # Deep clefts, a taper and a large leaf keep a small red apple from passing for a tomato.
    body = sketch.oval((0, 0.25), 0.4, 0.55)
    for side in (-1, 1):
        body |= sketch.oval((0.35 * side, 0.07), 0.44, 0.52)
        body |= sketch.oval((0.32 * side, 0.27), 0.67, 0.4, towards=(-0.28 * side, 1))
    sketch.fill(body, palette.main)

    # Streaks run from stalk to base, bulging with the fruit.
    meridian = x / (1.25 - (y - 0.1) * (y - 0.1))
    streaks = _wave(7 * meridian) * _wave(2.3 * meridian + 0.4 * y)
    sketch.tint(body, palette.second, (0.3 + 0.5 * streaks) * (1 - sketch.distance((-0.15, -0.3))))
    freckles = (_wave(5 * x + 2 * y) < 0.14) & (_wave(6 * y - 1.7 * x) < 0.14)
    sketch.tint(body & freckles, palette.second, 0.5)
    from_light = sketch.distance((-0.2, -0.05))
    sketch.tint(body, INK, 0.5 * from_light * from_light - 0.1)
    sketch.tint(body, INK, 0.6 - 2.2 * sketch.distance((0, -0.3)))
    sketch.tint(body, LIGHT, 0.8 - 3.2 * sketch.distance((-0.44, -0.06)))

    sketch.fill(sketch.stroke((0, -0.26), (-0.03, -0.6), 0.055), BROWN)
    sketch.fill(sketch.stroke((-0.03, -0.6), (-0.17, -0.88), 0.065), BROWN)
    leaf = sketch.oval((0.26, -0.58), 0.39, 0.25, (1, -0.6)) & sketch.oval(
        (0.17, -0.72), 0.39, 0.25, (1, -0.6)
    )
    sketch.fill(leaf, (72, 164, 48))
    sketch.fill(leaf & sketch.stroke((0, -0.52), (0.5, -0.82), 0.012), (28, 92, 32))


def butterfly(sketch: Sketch, palette: Palette) -> None:
    sketch.mirror()
    hind = ((0.33, 0.34), 0.44, 0.29, (0.7, 1))
    fore = ((0.45, -0.25), 0.47, 0.29, (1, -0.62))
    for (centre, length, width, towards), veins in (
        (hind, ((0.2, 0.8), (0.45, 0.75), (0.7, 0.55), (0.7, 0.25))),
        (fore, ((0.6, -0.65), (0.9, -0.52), (0.9, -0.24), (0.75, -0.02))),
    ):
        sketch.fill(sketch.oval(centre, length, width, towards), INK)
        panel = sketch.oval((centre[0] * 0.9, centre[1] * 0.9), length - 0.1, width - 0.06, towards)
        sketch.fill(panel, palette.main)
        sketch.tint(panel, palette.second, 1.25 - 1.9 * sketch.distance((0, 0)))
        for end in veins:
            sketch.tint(panel & sketch.stroke((0.04, 0), end, 0.012), INK, 0.85)
    for spot in ((0.7, -0.53), (0.8, -0.46), (0.81, -0.33), (0.38, 0.68), (0.51, 0.66), (0.59, 0.55)):
        sketch.fill(sketch.distance(spot) <= 0.03, LIGHT)

    sketch.fill(sketch.oval((0, 0.12), 0.08, 0.46), (58, 38, 28))
    sketch.fill(sketch.distance((0, -0.36)) <= 0.09, INK)
    sketch.fill(sketch.stroke((0.02, -0.38), (0.2, -0.76), 0.027), INK)
    sketch.fill(sketch.distance((0.21, -0.78)) <= 0.045, INK)


def person(sketch: Sketch, palette: Palette) -> None:
    sketch.mirror()
    x, y = sketch.x, sketch.y
    trousers = sketch.polygon(((0, 0.08), (0.23, 0.08), (0.26, 0.86), (0.08, 0.86), (0, 0.28)))
    sketch.fill(trousers, palette.second)
    sketch.tint(trousers, LIGHT, 0.2 - 2 * np.abs(x - 0.1 - 0.08 * y))
    sketch.fill(sketch.oval((0.2, 0.89), 0.14, 0.065), INK)

    sketch.fill(sketch.stroke((0.33, -0.18), (0.43, 0.13), 0.055), palette.skin)
    sketch.fill(sketch.distance((0.44, 0.17)) <= 0.07, palette.skin)
    shirt = sketch.polygon(((0, -0.5), (0.24, -0.46), (0.22, -0.15), (0.235, 0.14), (0, 0.14)))
    shirt |= sketch.stroke((0.22, -0.39), (0.33, -0.17), 0.085)
    sketch.fill(shirt, palette.main)
    sketch.tint(shirt & (_wave(6.5 * y) < 0.3), LIGHT, 0.4)
    sketch.tint(shirt, INK, 0.8 * x - 0.05)

    sketch.fill(sketch.stroke((0, -0.6), (0, -0.49), 0.07), palette.skin)
    sketch.fill(sketch.oval((0, -0.79), 0.195, 0.195), (52, 34, 24))
    sketch.fill(sketch.oval((0, -0.72), 0.165, 0.19) & (y > 0.3 * x - 0.86), palette.skin)
    sketch.fill(sketch.distance((0.068, -0.74)) <= 0.025, INK)
    smile = sketch.oval((0, -0.65), 0.07, 0.055) & ~sketch.oval((0, -0.68), 0.09, 0.055)
    sketch.fill(smile, (130, 40, 40))


def _wave(phase: Field) -> Field:
    """A triangle wave of period 1: 0 at whole numbers, 1 halfway between."""
    return 2 * np.abs(phase - np.rint(phase))
