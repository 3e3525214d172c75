from collections import Counter
from functools import cache

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist, pdist

from countboard.generators import draw, generate

CASES = ["1A", "1B", *(row + size for row in "234" for size in "ABCD"), "5A", "6A", "7A", "8A"]
DIAMETERS = {"5A": 2.5, "6A": 3, "7A": 3.5, "8A": 4}


@cache
def ranked(track):
    return {item.id: item for item in generate("countingtricks", track) if item.ranked}


def measure(track, case):
    """The red pixels of a ten-circle scene, and each circle's centre (x, y) and radius."""
    red = (np.asarray(draw(ranked(track)[f"s004-{case}-plain"].drawing)) == (255, 0, 0)).all(axis=2)
    labels, count = ndimage.label(red)
    assert count == 10
    circles = [np.argwhere(labels == label) for label in range(1, 11)]
    centres = np.array([circle.mean(axis=0)[::-1] + 0.5 for circle in circles])
    return red, centres, np.sqrt([len(circle) / np.pi for circle in circles])


@pytest.mark.parametrize(("track", "patch"), [("full", 14), ("patch-16", 16)])
@pytest.mark.parametrize("case", CASES)
def test_circles_sit_on_the_patch_grid_as_their_case_says(track, patch, case):
    red, centres, radii = measure(track, case)
    base = patch // 2
    assert red.shape == (32 * patch, 32 * patch)
    assert red[base:-base, base:-base].sum() == red.sum()

    from_line = np.abs(centres - patch * np.rint(centres / patch))
    for offsets, on_line in zip(from_line.T, (case[0] in "24", case[0] in "34"), strict=True):
        if not on_line:
            assert offsets == pytest.approx(patch / 2)
        elif case[1] in "AB":
            assert offsets == pytest.approx(0)
        else:
            assert 0.25 * base < offsets.max() <= 0.75 * base + 0.3

    if case[1] in "BD":
        assert 0.3 * base - 0.3 <= radii.min() < 0.6 * base
        assert 0.9 * base < radii.max() <= 1.2 * base + 0.3
    else:
        assert radii == pytest.approx(DIAMETERS.get(case, 1) * base, abs=0.2)

    if case in ("6A", "8A"):
        assert pdist(centres).min() >= {"6A": 5, "8A": 6}[case] * patch
    else:
        _, shared, _ = measure(track, "1A")
        assert pdist(shared).min() >= 4 * patch
        assert cdist(centres, shared, "chebyshev").min(axis=1).max() < patch


@pytest.mark.parametrize("track", ["full", "patch-16"])
def test_every_case_has_twenty_images_of_every_count(track):
    cells = Counter((item.factors["case"], item.count) for item in ranked(track).values())
    assert cells == {(case, count): 20 for case in CASES for count in range(1, 11)}


def test_quick_has_eighty_independent_scenes_and_rotates_the_cases():
    items = ranked("quick").values()
    assert len({item.scene for item in items}) == 80
    assert Counter(item.count for item in items) == dict.fromkeys(range(1, 11), 8)
    assert sorted(Counter(item.factors["case"] for item in items).values()) == [4] * 10 + [5] * 8


def test_hints_are_false_and_stand_in_the_question():
    for item in generate("countingtricks", "full"):
        if item.factors["prompt"] == "plain":
            assert (item.question, item.hint) == ("How many red circle dots in the image?", None)
            continue
        assert not item.ranked
        assert f" {item.hint} red circle dot" in item.question
        assert 0 <= item.hint < item.count if item.factors["prompt"] == "hint-low" else item.hint > item.count
