"""Reading an image's prompts into key-value caches, with their common start read once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn.functional import pad
from transformers import DynamicCache

from worker.engine.kernels import Kernels
from worker.engine.model import VisionModel
from worker.engine.prompts import Inputs

PER_TOKEN = ("input_ids", "attention_mask", "position_ids", "token_type_ids", "mm_token_type_ids")

Layers = list[tuple[Any, Any]]
"""The keys and values of each layer, as (batch, heads, tokens, width)."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Prefilled:
    """One prompt, read up to its last token, which the first step of decoding reads."""

    layers: Layers
    length: int
    last_token: int
    last_position: Any
    """(1, 1), or (axes, 1, 1) for a model that also numbers an image's rows and columns."""

    @property
    def bytes_per_token(self) -> int:
        return int(sum(keys.nbytes + values.nbytes for keys, values in self.layers)) // self.length


def prefill(
    model: VisionModel, kernels: Kernels, prompts: Sequence[Inputs], image: Inputs
) -> list[Prefilled]:
    """Read prompts (without pixels) about one image, whose features are `image`."""
    shared = _shared_length([inputs["input_ids"][0].tolist() for inputs in prompts])
    image_token = model.network.config.image_token_id
    if len(prompts) > 1 and any(image_token in inputs["input_ids"][0, shared:] for inputs in prompts):
        # The template puts the question before the image, so the prompts share nothing worth keeping.
        return [row for inputs in prompts for row in prefill(model, kernels, [inputs], image)]

    with torch.inference_mode(), kernels.layers():
        placed = [_with_positions(model, model.on_device(inputs)) for inputs in prompts]
        start = {
            name: value[..., :shared] if name in PER_TOKEN else value for name, value in placed[0].items()
        }
        # Without a configuration, the cache keeps every token even where a layer has a sliding window.
        layers = _read(model, DynamicCache(), **start, **image)
        layers = _read_endings(model, layers, placed, shared)

    rows = []
    for row, inputs in enumerate(placed):
        length = inputs["input_ids"].shape[1] - 1
        own = (slice(row, row + 1), slice(None), slice(length))
        rows.append(
            Prefilled(
                layers=[(keys[own], values[own]) for keys, values in layers],
                length=length,
                last_token=int(inputs["input_ids"][0, -1]),
                last_position=inputs["position_ids"][..., -1:],
            )
        )
    return rows


def _shared_length(prompts: Sequence[list[int]]) -> int:
    most = min(len(tokens) for tokens in prompts) - 1
    return next((index for index in range(most) if len({tokens[index] for tokens in prompts}) > 1), most)


def _with_positions(model: VisionModel, inputs: Inputs) -> Inputs:
    others = {name: value for name, value in inputs.items() if name != "input_ids"}
    positions = model.network._prepare_position_ids_for_generation(inputs["input_ids"], others)
    return {**inputs, "position_ids": positions}


def _read_endings(model: VisionModel, layers: Layers, prompts: Sequence[Inputs], shared: int) -> Layers:
    """Padding goes on the right here, where no real token sees it, and is cut off afterwards."""
    count = len(prompts)
    layers = [(keys.expand(count, -1, -1, -1), values.expand(count, -1, -1, -1)) for keys, values in layers]
    longest = max(inputs["input_ids"].shape[1] for inputs in prompts) - 1
    if longest == shared:
        return layers

    def endings(name: str) -> Any:
        parts = [inputs[name][..., shared:-1] for inputs in prompts]
        return torch.cat([pad(part, (0, longest - shared - part.shape[-1])) for part in parts], dim=-2)

    tokens = endings("input_ids")
    return _read(
        model,
        DynamicCache(layers),
        input_ids=tokens,
        position_ids=endings("position_ids"),
        attention_mask=tokens.new_ones(count, longest),
    )


def _read(model: VisionModel, cache: Any, **inputs: Any) -> Layers:
    # The base model has no output layer, and these tokens' logits are not needed.
    model.network.base_model(**inputs, cache=cache, use_cache=True)
    return [(layer.keys, layer.values) for layer in cache.layers]
