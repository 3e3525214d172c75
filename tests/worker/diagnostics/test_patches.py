"""A token's box must be the part of the image that it stands for. The models' own features are the judge."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from worker.diagnostics import patches


def model_without_mixing(setup):
    """With its tower's attention silenced, a token depends on its own pixels alone."""
    from worker.diagnostics.families import family_of
    from worker.engine.model import load_model

    model = load_model(setup)
    tower = model.network.base_model.get_submodule(family_of(model).tower)
    for name, weight in tower.named_parameters():
        if "attn" in name or "attention" in name:
            weight.data.zero_()
    return model


def features(model, pixels):
    from worker.engine.features import Encoder
    from worker.engine.kernels import Kernels

    inputs = model.prompter.prepare(Image.fromarray(pixels), "How many?")
    output = Encoder(model, Kernels()).encode(inputs)["mm_encoder_outputs"]["image"].pooler_output
    return inputs, np.concatenate([np.reshape(part.numpy(), (-1, 32)) for part in output])


def assert_spots_land_on_their_tokens(model, size, views):
    from worker.diagnostics.families import token_boxes

    blank = np.full((size[1], size[0], 3), 128, dtype=np.uint8)
    inputs, before = features(model, blank)
    boxes = token_boxes(model, inputs, size)
    on_image = np.flatnonzero(((boxes > -1e-9) & (boxes < 1 + 1e-9)).all(1) & (boxes[:, 2] > boxes[:, 0]))
    widths = boxes[on_image, 2] - boxes[on_image, 0]
    smallest = on_image[np.isclose(widths, widths.min())]
    assert len(smallest) >= 4
    for token in smallest:
        x, y = ((boxes[token, :2] + boxes[token, 2:]) / 2 * size).astype(int)
        mask = np.zeros(blank.shape[:2], dtype=bool)
        mask[y - 4 : y + 4, x - 4 : x + 4] = True
        moved = np.abs(features(model, np.where(mask[..., None], np.uint8(255), blank))[1] - before).max(1)
        assert np.flatnonzero(moved > 1e-4).tolist() == np.flatnonzero(patches.touching(boxes, mask)).tolist()
        assert (moved > 1e-4).sum() == views


@pytest.mark.parametrize("size", [(420, 200), (220, 440)], ids=["wide", "tall"])
@pytest.mark.parametrize(
    ("family", "processor", "views"),
    [
        ("smolvlm", {"do_image_splitting": False}, 1),
        ("smolvlm", {"size": {"longest_edge": 192}}, 2),
        ("internvl", {"crop_to_patches": False}, 1),
        ("internvl", {"crop_to_patches": True, "min_patches": 6, "max_patches": 6}, 2),
        ("llava", {}, 1),
        ("qwen2.5-vl", {}, 1),
        ("qwen3-vl", {}, 1),
    ],
)
def test_a_spot_changes_exactly_the_tokens_whose_boxes_hold_it(tiny, family, processor, views, size):
    assert_spots_land_on_their_tokens(model_without_mixing(tiny(family, processor=processor)), size, views)


@pytest.mark.parametrize(
    "change",
    [
        {"image_processor_type": "LlavaImageProcessor", "do_pad": True},
        {"do_center_crop": False, "size": {"height": 56, "width": 56}},
        {"size": {"shortest_edge": 84}},
    ],
    ids=["padded", "stretched", "zoomed"],
)
def test_llava_tokens_follow_padding_stretching_and_cropping(tiny, tmp_path, change):
    folder = shutil.copytree(tiny("llava").checkpoint, tmp_path / "model")
    saved = json.loads((folder / "processor_config.json").read_text())
    saved["image_processor"] |= change
    (folder / "processor_config.json").write_text(json.dumps(saved))
    assert_spots_land_on_their_tokens(model_without_mixing(tiny("llava", folder)), (400, 200), views=1)


def test_a_heat_map_adds_a_tile_and_the_overview_where_they_lie():
    boxes = patches.tiled(rows=1, columns=2, side=2)
    weights = np.zeros(12)
    # The right tile's lower left token, then the overview's upper left one, which is twice as large.
    weights[6], weights[8] = 3, 2
    assert (
        patches.heat_map(boxes, weights) == ["3" * 12 + "0" * 12] * 12 + ["0" * 12 + "9" * 6 + "0" * 6] * 12
    )
    assert set("".join(patches.heat_map(boxes, np.zeros(12)))) == {"0"}
