"""Greedy decoding of many prompts at once."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch.nn.functional import pad
from transformers import DynamicCache

from worker.engine.kernels import Kernels
from worker.engine.model import Completion, VisionModel
from worker.engine.prefill import Prefilled


def batches_by_length(lengths: Sequence[int], size: int) -> list[list[int]]:
    """Indices in batches of at most `size`, in none of which a row is more than half padding."""
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not batches or len(batches[-1]) == size or lengths[index] > 2 * lengths[batches[-1][0]]:
            batches.append([])
        batches[-1].append(index)
    return batches


class _Batch:
    """The unfinished rows, padded on the left so that all grow at the same end."""

    def __init__(self, rows: Sequence[Prefilled], device: Any) -> None:
        longest = max(row.length for row in rows)

        def padded(layer: int, part: int) -> Any:
            return torch.cat([pad(row.layers[layer][part], (0, 0, longest - row.length, 0)) for row in rows])

        self.cache = DynamicCache(
            (padded(layer, 0), padded(layer, 1)) for layer in range(len(rows[0].layers))
        )
        starts = torch.tensor([[longest - row.length] for row in rows], device=device)
        self.mask = (torch.arange(longest, device=device) >= starts).long()
        self.tokens = torch.tensor([[row.last_token] for row in rows], device=device)
        self.positions = torch.cat([row.last_position for row in rows], dim=-2)

    def step(self, network: Any) -> Any:
        self.mask = pad(self.mask, (0, 1), value=1)
        output = network(
            input_ids=self.tokens,
            attention_mask=self.mask,
            position_ids=self.positions,
            cache=self.cache,
            use_cache=True,
        )
        logits = output.logits[:, -1].float()
        self.tokens = logits.argmax(-1, keepdim=True)
        self.positions = self.positions + 1
        return logits

    def keep(self, slots: list[int]) -> None:
        kept = torch.tensor(slots, device=self.mask.device)
        self.cache.batch_select_indices(kept)
        self.mask, self.tokens = self.mask[kept], self.tokens[kept]
        self.positions = self.positions[..., kept, :]


def decode(
    model: VisionModel, kernels: Kernels, rows: Sequence[Prefilled], *, keep_logits: bool = False
) -> Iterator[tuple[int, Completion]]:
    """Yield each row's index and completion as it ends. A row that has ended leaves the batch."""
    with torch.inference_mode():
        batch = _Batch(rows, model.network.device)
    active = list(range(len(rows)))
    tokens: list[list[int]] = [[] for _ in rows]
    leads: list[list[float]] = [[] for _ in rows]
    kept_logits: list[list[Any]] = [[] for _ in rows]
    while active:
        # Neither context may span a `yield`: the caller runs the plain path in between.
        with torch.inference_mode(), kernels.layers():
            logits = batch.step(model.network)
        steps = zip(active, batch.tokens[:, 0].tolist(), relative_leads(logits), logits, strict=True)
        going_on = []
        for slot, (row, token, lead, row_logits) in enumerate(steps):
            tokens[row].append(token)
            leads[row].append(lead)
            if keep_logits:
                kept_logits[row].append(row_logits.cpu())
            if token in model.stop_tokens or len(tokens[row]) == model.max_new_tokens:
                stacked = torch.stack(kept_logits[row]) if keep_logits else None
                yield row, Completion(tokens=tokens[row], logits=stacked, least_lead=min(leads[row]))
            else:
                going_on.append(slot)
        if going_on and len(going_on) < len(active):
            with torch.inference_mode():
                batch.keep(going_on)
        active = [active[slot] for slot in going_on]


def relative_leads(logits: Any) -> list[float]:
    """How far each row's best token is ahead of the next, as a share of the row's largest magnitude."""
    best, second = logits.topk(2).values.unbind(-1)
    leads: list[float] = ((best - second) / magnitudes(logits)).nan_to_num(0.0).tolist()
    return leads


def magnitudes(logits: Any) -> Any:
    """Some models rule tokens out with a huge negative logit, which says nothing of the others' scale."""
    sizes = logits.abs()
    return sizes.where(sizes < 1e4, 0.0).amax(-1)
