"""Vision features, computed once for an image and once for each distinct tile."""

import hashlib
import inspect
from collections import OrderedDict
from typing import Any

import torch
from transformers.modeling_outputs import BaseModelOutputWithPooling

from countboard.limits import MB
from worker.engine.kernels import Kernels
from worker.engine.model import VisionModel
from worker.engine.prompts import Inputs

TILE_AXES = {"idefics3": 1, "smolvlm": 1, "internvl": 0}
"""The models whose tower sees each tile alone, and the axis of their pixels that counts tiles."""
CACHE_BYTES = 32 * MB
CACHE_TILES = 256


class TileCache:
    """The features of the tiles used last."""

    def __init__(self) -> None:
        self._features: OrderedDict[bytes, Any] = OrderedDict()

    def get(self, key: bytes) -> Any:
        if key in self._features:
            self._features.move_to_end(key)
        return self._features.get(key)

    def put(self, key: bytes, features: Any) -> None:
        self._features[key] = features
        while len(self._features) > min(CACHE_TILES, CACHE_BYTES // features.nbytes):
            self._features.popitem(last=False)


class Encoder:
    def __init__(self, model: VisionModel, kernels: Kernels) -> None:
        self._model = model
        self._kernels = kernels
        self._cache = TileCache()
        self.tiles_encoded = 0
        """A whole image counts as one tile where the model has no others."""

    def encode(self, inputs: Inputs) -> Inputs:
        """The argument that a model takes in place of the pixels."""
        wanted = inspect.signature(self._model.network.base_model.get_image_features).parameters
        pixels = {name: value for name, value in inputs.items() if name in wanted}
        axis = TILE_AXES.get(self._model.network.config.model_type)
        if axis is None:
            self.tiles_encoded += 1
            features = self._run_tower(pixels)
        else:
            features = BaseModelOutputWithPooling(pooler_output=self._encode_tiles(pixels, axis))
        return {"mm_encoder_outputs": {"image": features}}

    def _encode_tiles(self, pixels: Inputs, axis: int) -> Any:
        tiles = [
            {name: tensor.narrow(axis, index, 1) for name, tensor in pixels.items()}
            for index in range(pixels["pixel_values"].shape[axis])
        ]
        keys = [_digest(tile) for tile in tiles]
        known = {key: self._cache.get(key) for key in keys}
        new = [key for key, features in known.items() if features is None]
        # One tile at a time keeps a CPU's activations in its cache. A GPU wants them all at once.
        step = 1 if self._model.network.device.type == "cpu" else len(tiles)
        for start in range(0, len(new), step):
            chunk = new[start : start + step]
            batch = {
                name: torch.cat([tiles[keys.index(key)][name] for key in chunk], axis) for name in pixels
            }
            output = torch.cat(list(self._run_tower(batch).pooler_output))
            for key, features in zip(chunk, output.chunk(len(chunk)), strict=True):
                known[key] = features.clone()
                self._cache.put(key, known[key])
        self.tiles_encoded += len(new)
        ordered = [known[key] for key in keys]
        # Each family's own layout: a list with one entry for an image, or a tensor with a row for a tile.
        return [torch.cat(ordered)] if axis else torch.stack(ordered)

    def _run_tower(self, pixels: Inputs) -> Any:
        with torch.inference_mode(), self._kernels.layers(), self._kernels.vision_attention():
            return self._model.network.base_model.get_image_features(
                **self._model.on_device(pixels), return_dict=True
            )


def without_pixels(inputs: Inputs) -> Inputs:
    """Sizes and grids stay: Qwen-VL silently misplaces its image tokens without `image_grid_thw`."""
    return {name: value for name, value in inputs.items() if not name.startswith("pixel_")}


def _digest(tile: Inputs) -> bytes:
    digest = hashlib.sha256()
    for tensor in tile.values():
        digest.update(f"{tensor.dtype}{tensor.shape}".encode())
        digest.update(tensor.contiguous().view(torch.uint8).numpy())
    return digest.digest()
