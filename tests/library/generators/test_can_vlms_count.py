from collections import Counter

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist

from countboard.generators import draw, generate, object_mask

FULL = list(generate("can-vlms-count", "full"))
SCENE = {item.factors["variant"]: item for item in FULL if item.ranked and item.count == 50}


def centres(mask):
    boxes = ndimage.find_objects(ndimage.label(mask)[0])
    return [np.argwhere(mask[box]).mean(axis=0) + np.array([box[0].start, box[1].start]) for box in boxes]


def luminance(colours):
    """Relative luminance, as WCAG defines it."""
    share = np.unique(colours.astype(int) @ (65536, 256, 1))[:, None] // (65536, 256, 1) % 256 / 255
    linear = np.where(share <= 0.04045, share / 12.92, ((share + 0.055) / 1.055) ** 2.4)
    return linear @ (0.2126, 0.7152, 0.0722)


@pytest.mark.parametrize("variant", [variant for variant in SCENE if variant != "baseline"])
def test_one_attribute_changes_while_positions_stay_fixed(variant):
    item, baseline = SCENE[variant], SCENE["baseline"]
    mask, baseline_mask = object_mask(item.drawing), object_mask(baseline.drawing)
    changed = (np.asarray(draw(item.drawing)) != np.asarray(draw(baseline.drawing))).any(axis=2)
    assert changed.any()
    assert set(baseline_mask[changed].tolist()) == {item.factors["attribute"].startswith("object")}
    if item.factors["attribute"] == "object-shape":
        assert cdist(centres(baseline_mask), centres(mask)).min(axis=1) == pytest.approx([0] * 50, abs=0.5)
    else:
        assert np.array_equal(mask, baseline_mask)


@pytest.mark.parametrize("variant", SCENE)
def test_every_outline_contrasts_with_every_part_of_the_background(variant):
    pixels, mask = np.asarray(draw(SCENE[variant].drawing)), object_mask(SCENE[variant].drawing)
    outline = mask & ~ndimage.binary_erosion(mask)
    assert (luminance(pixels[~mask]).min() + 0.05) / (luminance(pixels[outline]).max() + 0.05) >= 3


def test_every_configuration_has_ten_images_in_every_bucket():
    cells = Counter((item.factors["variant"], item.factors["bucket"]) for item in FULL if item.ranked)
    assert Counter(cells.values()) == {10: 26 * 5}
    assert {item.count for item in FULL} == set(range(51)) - {45}
    for item in FULL:
        low, high = map(int, item.factors["bucket"].split("-"))
        assert low <= item.count <= high


def test_quick_has_every_variant_and_every_attribute_in_every_bucket():
    items = [item for item in generate("can-vlms-count", "quick") if item.ranked]
    assert len({item.scene for item in items}) == len(items) == 50
    assert len({item.factors["variant"] for item in items}) == 26
    assert len({(item.factors["attribute"], item.factors["bucket"]) for item in items}) == 6 * 5


def test_the_ranked_prompt_is_generic_and_the_ladder_adds_one_detail_a_step():
    assert {item.factors["prompt"] for item in FULL if item.ranked} == {"P1"}
    assert {item.question for item in FULL if item.ranked} == {
        "How many objects are in the foreground of the image? Ignore the background and any pattern on it."
    }
    assert [item.question for item in FULL if item.image == SCENE["on-checkerboard"].image][1:] == [
        "How many circles are in the image?",
        "How many solid circles are in the image?",
        "How many solid black circles are in the image?",
        "How many solid black circles are on the checkered grey and white background?",
    ]
