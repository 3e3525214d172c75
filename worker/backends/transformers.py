"""The `transformers` backend: a generative image-text-to-text model from the Hub."""

import time
from collections.abc import Generator, Sequence
from typing import Any

from worker.backends import weights
from worker.backends.base import Backend, Query, Reply, Setup
from worker.engine.model import VisionModel, load_model


class GenerativeBackend:
    def __init__(self, model: VisionModel) -> None:
        self._model = model

    def provenance(self) -> dict[str, Any]:
        return {**weights.environment(), "processor": self._model.prompter.settings(), "path": "plain"}

    def answer(self, queries: Sequence[Query]) -> Generator[Reply, None, None]:
        for query in queries:
            started = time.perf_counter()
            inputs = self._model.prompter.prepare(query.image(), query.prompt)
            tokens = self._model.generate(inputs).tokens
            yield Reply(
                position=query.position,
                text=self._model.reply_text(query.prompt, tokens),
                cut_off=self._model.is_cut_off(tokens),
                details={
                    "input_tokens": inputs["input_ids"].shape[1],
                    "output_tokens": len(tokens),
                    "seconds": round(time.perf_counter() - started, 3),
                },
            )

    def close(self) -> None:
        del self._model


def load(setup: Setup) -> Backend:
    return GenerativeBackend(load_model(setup))
