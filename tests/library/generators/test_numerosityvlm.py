from collections import Counter
from functools import cache

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import ConvexHull

from countboard.generators import draw, generate, object_mask
from countboard.generators.numerosityvlm import CATEGORIES
from countboard.generators.sketch import Sketch

LEVELS = (1, 2, 3, 4, 6, 9, 13, 20, 30, 45, 67, 100)
QUICK = {item.id: item for item in generate("numerosityvlm", "quick")}

every_category = pytest.mark.parametrize("category", CATEGORIES)


def drawing(condition, category, count):
    return QUICK[f"{condition}-{category}-n{count}-r00"].drawing


@cache
def measure(condition, category, count):
    """Each object's area, and the area of their hull. Objects that touched would count as one."""
    mask = object_mask(drawing(condition, category, count))
    labels, found = ndimage.label(mask, np.ones((3, 3)))
    assert (mask.shape, found) == ((1024, 1024), count)
    outline = np.argwhere(mask[:, 1:] != mask[:, :-1])
    return np.bincount(labels[mask])[1:], ConvexHull(outline).volume


@every_category
@pytest.mark.parametrize("condition", ["baseline", "space-incongruent"])
def test_object_size_is_independent_of_count(condition, category):
    [size] = measure("baseline", category, 1)[0]
    assert {area for count in LEVELS for area in measure(condition, category, count)[0]} == {size}


@every_category
def test_size_incongruent_fixes_the_total_area(category):
    totals = np.array([measure("size-incongruent", category, count)[0].sum() for count in LEVELS])
    assert totals == pytest.approx(np.median(totals), rel=0.05)


@every_category
def test_space_incongruent_fixes_the_hull_from_three_objects_up(category):
    hulls = np.array([measure("space-incongruent", category, count)[1] for count in LEVELS[2:]])
    assert hulls == pytest.approx(np.median(hulls), rel=0.03)


@every_category
def test_ablations_remove_one_cue_each_from_the_baseline_scene(category):
    conditions = ("baseline", "texture-ablated", "shape-ablated", "colour-ablated")
    drawings = [drawing(condition, category, 30) for condition in conditions]
    baseline, silhouettes, dots, grey_dots = masks = [object_mask(each) for each in drawings]
    textured, flat, dot, grey = (
        np.unique(np.asarray(draw(each))[mask], axis=0) for each, mask in zip(drawings, masks, strict=True)
    )
    assert len(textured) > 50
    assert np.array_equal(baseline, silhouettes)
    assert len(flat) == 1
    assert np.ptp(flat) > 100
    assert np.array_equal(dot, flat)
    assert dots.sum() == pytest.approx(baseline.sum(), rel=0.03)
    assert 0.5 < (dots & baseline).sum() / baseline.sum() < 0.99
    assert np.array_equal(dots, grey_dots)
    assert grey.tolist() == [[128, 128, 128]]


@every_category
def test_artwork_stays_inside_the_circle_that_placement_keeps_clear(category):
    sketch = Sketch(240)
    CATEGORIES[category].paint(sketch, CATEGORIES[category].palettes[0])
    assert sketch.distance((0, 0))[sketch.picture().mask].max() <= 1


@pytest.mark.parametrize(("track", "repeats"), [("quick", 1), ("full", 50)])
def test_every_cell_of_the_design_is_equally_full(track, repeats):
    items = generate("numerosityvlm", track)
    cells = Counter((item.factors["condition"], item.factors["category"], item.count) for item in items)
    assert Counter(cells.values()) == {repeats: 216}


def test_bands_cover_the_levels():
    bands = {item.count: item.factors["band"] for item in QUICK.values()}
    assert [bands[count] for count in LEVELS] == ["1-4"] * 4 + ["5-20"] * 4 + ["21-50"] * 2 + ["above-50"] * 2


def test_only_dot_conditions_ask_about_dots():
    for item in QUICK.values():
        dots = item.factors["condition"] in ("shape-ablated", "colour-ablated")
        assert ("dots" in item.question) == (item.object == "dot") == dots


def test_the_closed_track_offers_the_levels_on_the_same_images():
    for item in generate("numerosityvlm", "closed-quick"):
        assert (item.image, QUICK[item.id].candidates) == (QUICK[item.id].image, ())
        assert "1, 2, 3, 4, 6, 9, 13, 20, 30, 45, 67, 100" in item.prompt
        assert tuple(candidate.count for candidate in item.candidates) == LEVELS
        assert item.candidates[0].sentence == f"An image of one {item.object}."
