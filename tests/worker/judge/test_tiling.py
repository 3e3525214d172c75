import itertools

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from countboard.numbench.boxes import overlaps, suppress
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
        (30, (700, 700), 30, False),
        (100, (701, 503), 22, False),
        (150, (700, 700), 12, False),
        (60, (700, 700), 30, True),
    ],
)
def test_a_cap_on_proposals_does_not_cap_the_count(count, size, side, large):
    image, truth = scene(count, size, side, large)
    boxes = suppress(propose(CappedDetector(), image, ["ink"], busy_limit=25, depth=2)["ink"], 0.5)
    assert len(boxes) == len(truth)
    assert min(overlaps(box, boxes).max() for box in truth) > 0.99


def test_only_a_crowded_image_is_tiled_and_no_deeper_than_allowed():
    for count, depth, passes in [(24, 2, 1), (150, 0, 1), (150, 1, 5)]:
        detector = CappedDetector()
        propose(detector, scene(count, (700, 700), 12)[0], ["ink"], busy_limit=25, depth=depth)
        assert detector.passes == passes
