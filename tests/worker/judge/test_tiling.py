import itertools

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from countboard.numbench.boxes import overlaps
from countboard.numbench.judge_settings import DetectorSettings, JudgeSettings
from worker.judge.tiling import Sighting, propose

CAP = 30


class CappedDetector:
    """Boxes each patch of ink, cut ones too, but never more than its cap."""

    passes = 0

    def look(self, image, categories, *, tile):
        self.passes += 1
        patches = ndimage.find_objects(ndimage.label(np.asarray(image))[0])
        boxes = [(x.start, y.start, x.stop, y.stop, 1) for y, x in patches[:CAP]]
        rows = np.array(boxes).reshape(-1, 5) / (*image.size, *image.size, 1)
        return {category: Sighting(rows, len(rows)) for category in categories}


class ShortSighted(CappedDetector):
    """Sees nothing but in a tile."""

    def look(self, image, categories, *, tile):
        return super().look(image if tile else Image.new("L", image.size), categories, tile=tile)


def proposed(detector, image, depth=2):
    settings = DetectorSettings(model="a/a", commit="0" * 40, busy_limit=25)
    return propose(detector, image, ["ink"], settings, JudgeSettings(detectors=[settings], tile_depth=depth))[
        "ink"
    ]


def scene(count, size, side, large=False):
    """Squares at uneven places, so that many lie across the cuts."""
    random = np.random.default_rng(count)
    cells = [cell for cell in itertools.product(range(14), repeat=2) if not (large and max(cell) < 9)]
    corners = [
        (np.array(cell) + random.uniform(0, 0.25, 2)) * size / 14 for cell in random.permutation(cells)
    ]
    boxes = [(x, y, x + side, y + side) for x, y in np.rint(corners[:count])] + [(0, 0, 420, 420)] * large
    image = Image.new("L", size)
    for left, top, right, bottom in boxes:
        ImageDraw.Draw(image).rectangle((left, top, right - 1, bottom - 1), 255)
    return image, np.array(boxes) / (size * 2)


@pytest.mark.parametrize(
    ("count", "size", "side", "large"),
    [
        (8, (700, 700), 30, True),
        (30, (700, 700), 30, False),
        (100, (701, 503), 22, False),
        (150, (700, 700), 12, False),
        (60, (700, 700), 30, True),
    ],
)
def test_a_cap_on_proposals_does_not_cap_the_count(count, size, side, large):
    image, truth = scene(count, size, side, large)
    boxes = proposed(CappedDetector(), image)
    assert boxes[:, 4].tolist() == [1] * len(truth)
    assert min(overlaps(box, boxes).max() for box in truth) > 0.99


def test_only_a_crowded_tile_is_tiled_again_and_no_deeper_than_allowed():
    for count, depth, passes in [(24, 2, 5), (150, 0, 1), (150, 1, 5), (150, 2, 21)]:
        detector = CappedDetector()
        proposed(detector, scene(count, (700, 700), 12)[0], depth)
        assert detector.passes == passes


@pytest.mark.parametrize(("count", "score"), [(24, 0.5), (25, 1), (100, 1)])
def test_the_whole_look_has_half_the_say_unless_the_tiles_find_a_crowd(count, score):
    assert proposed(ShortSighted(), scene(count, (700, 700), 12)[0])[:, 4].tolist() == [score] * count
