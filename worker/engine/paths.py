"""The fast ways to complete prompts. Each takes images with their prompts, and yields completions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import torch

from countboard.limits import MB
from worker.engine.decoding import batches_by_length, decode, relative_leads
from worker.engine.features import Encoder, without_pixels
from worker.engine.kernels import Kernels
from worker.engine.model import Completion, VisionModel
from worker.engine.prefill import Prefilled, prefill
from worker.engine.prompts import Inputs

CPU_BATCH_SIZE = 16
CPU_CACHE_BYTES = 192 * MB
CPU_TILES_PER_BATCH = 4
"""A CPU takes a second or more over a tile, and replies are due every few seconds."""
CUDA_BATCH_SIZE = 64
CUDA_CACHE_SHARE = 0.25
"""Of the free memory. Padding copies a batch's cache, and activations need room too."""

Group = Sequence[tuple[int, Inputs]]
"""The prompts about one image, each with a number that comes back with its completion."""


class FastPath(Protocol):
    name: str
    kernels: Kernels
    batch_size: int

    def complete(
        self, model: VisionModel, groups: Iterable[Group], *, keep_logits: bool = False
    ) -> Iterator[tuple[int, Completion]]: ...


class SharedFeatures:
    """Vision features once an image, then the library's `generate` for each prompt."""

    name = "shared-features"

    def __init__(self, model: VisionModel, kernels: Kernels) -> None:
        self.kernels = kernels
        self.batch_size = 1
        self._encoder = Encoder(model, kernels)

    def complete(
        self, model: VisionModel, groups: Iterable[Group], *, keep_logits: bool = False
    ) -> Iterator[tuple[int, Completion]]:
        for group in groups:
            image = self._encoder.encode(group[0][1])
            for number, inputs in group:
                with self.kernels.layers():
                    completion = model.generate({**without_pixels(inputs), **image}, keep_logits=True)
                lead = min(relative_leads(completion.logits))
                yield number, replace(completion, least_lead=lead)


@dataclass(frozen=True, slots=True)
class Waiting:
    number: int
    row: Prefilled


class Batched:
    """Vision features and the prompts' common start once an image, then decoding in batches."""

    name = "batched"

    def __init__(self, model: VisionModel, kernels: Kernels) -> None:
        self.kernels = kernels
        self._encoder = Encoder(model, kernels)
        self._on_cpu = model.network.device.type == "cpu"
        self.batch_size = CPU_BATCH_SIZE if self._on_cpu else CUDA_BATCH_SIZE
        self._cache_bytes = CPU_CACHE_BYTES if self._on_cpu else _free_cuda_bytes() * CUDA_CACHE_SHARE
        self._bytes_per_token = 0

    def complete(
        self, model: VisionModel, groups: Iterable[Group], *, keep_logits: bool = False
    ) -> Iterator[tuple[int, Completion]]:
        waiting: list[Waiting] = []
        tiles_before = self._encoder.tiles_encoded
        for group in groups:
            image = self._encoder.encode(group[0][1])
            unread = [(number, without_pixels(inputs)) for number, inputs in group]
            while unread:
                lengths = [each.row.length for each in waiting] + [unread[0][1]["input_ids"].shape[1]]
                room = self._rows_that_fit(max(lengths) + model.max_new_tokens) - len(waiting)
                if waiting and room < len(unread):
                    # Decoding first keeps an image's prompts together, so their start is read once.
                    yield from self._decode(model, waiting, keep_logits)
                    continue
                numbers, prompts = zip(*unread[:room], strict=True)
                waiting += map(Waiting, numbers, prefill(model, self.kernels, prompts, image))
                self._bytes_per_token = waiting[-1].row.bytes_per_token
                unread = unread[room:]
            is_due = self._on_cpu and self._encoder.tiles_encoded - tiles_before >= CPU_TILES_PER_BATCH
            if is_due or len(waiting) >= self.batch_size:
                yield from self._decode(model, waiting, keep_logits)
                tiles_before = self._encoder.tiles_encoded
        yield from self._decode(model, waiting, keep_logits)

    def _rows_that_fit(self, tokens: int) -> int:
        """The batch size for rows of this length. The cache's cost is known after the self-check."""
        fitting = int(self._cache_bytes // max(1, self._bytes_per_token * tokens))
        return max(1, min(self.batch_size, fitting))

    def _decode(
        self, model: VisionModel, waiting: list[Waiting], keep_logits: bool
    ) -> Iterator[tuple[int, Completion]]:
        """Decode the waiting rows, and empty their list."""
        for indices in batches_by_length([each.row.length for each in waiting], self.batch_size):
            batch = [waiting[index] for index in indices]
            for slot, completion in self._decode_batch(model, batch, keep_logits):
                yield batch[slot].number, replace(completion, batch_size=len(batch))
        waiting.clear()

    def _decode_batch(
        self, model: VisionModel, batch: Sequence[Waiting], keep_logits: bool
    ) -> Iterator[tuple[int, Completion]]:
        """Diagnostics extend this to follow which rows are left in the batch."""
        return decode(model, self.kernels, [each.row for each in batch], keep_logits=keep_logits)


def _free_cuda_bytes() -> int:
    torch.cuda.empty_cache()
    return int(torch.cuda.mem_get_info()[0])
