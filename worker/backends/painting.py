"""An image generator with its judge. The reply to a prompt is its images, and the boxes found in each."""

import contextlib
from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence
from typing import Any

from app.runs.backends import DiffusersBackend, OpenAIBackend
from app.settings import settings
from app.tracks import images
from countboard.images import open_image
from countboard.numbench.judge_settings import JudgeSettings
from worker import model_cache
from worker.backends.base import Query, Reply, Setup
from worker.judge.ensemble import Judge
from worker.painters.base import Painter, Painting, Refusal
from worker.painters.diffusion import DiffusionPainter
from worker.painters.endpoint import EndpointPainter
from worker.painters.upload import UploadPainter


def load(setup: Setup | None, judged_by: JudgeSettings, categories: Sequence[str]) -> "JudgedPainter":
    """Without a setup, the images are an upload's. The judge comes first: no image is paid for in vain."""
    judge = Judge(judged_by, settings().hub_token_text)
    judge.check(categories)
    return JudgedPainter(_painter(setup) if setup else UploadPainter(), judge)


def _painter(setup: Setup) -> Painter:
    options = setup.settings
    if isinstance(options, OpenAIBackend):
        return EndpointPainter(
            options.base_url,
            options.model or setup.model,
            setup.api_key,
            size=options.size,
            concurrency=options.concurrency,
            allowed_hosts=setup.allowed_hosts,
            allow_private=setup.allow_private,
        )
    assert isinstance(options, DiffusersBackend)
    assert setup.commit
    with model_cache.fetching(setup.model, setup.commit):
        drawing = options.model_dump(exclude={"kind", "revision"})
        return DiffusionPainter(setup.model, setup.commit, setup.hub_token, **drawing)


class JudgedPainter:
    def __init__(self, painter: Painter, judge: Judge) -> None:
        self._painter, self._judge = painter, judge

    def provenance(self) -> Mapping[str, Any]:
        return {**self._judge.provenance(), **self._painter.provenance()}

    def answer(self, queries: Sequence[Query]) -> Generator[Reply, None, None]:
        query_of = {order: query for query in queries for order in query.orders}
        judged: dict[int, dict[int, dict[str, Any]]] = defaultdict(dict)
        with contextlib.closing(self._painter.paint(list(query_of))) as paintings:
            for order, painting in paintings:
                query = query_of[order]
                judged[query.position][order.number] = self._judged(painting, query.categories)
                if len(judged[query.position]) == len(query.orders):
                    in_order = [image for _, image in sorted(judged.pop(query.position).items())]
                    yield Reply(position=query.position, text="", details={"images": in_order})

    def close(self) -> None:
        self._painter.close()

    def _judged(self, painting: Painting, categories: Sequence[str]) -> dict[str, Any]:
        if isinstance(painting, Refusal):
            return {"refusal": painting.reason}
        images.store_bytes(painting.sha256, painting.data)
        counts = self._judge.count(open_image(painting.data), categories)
        found = {category: count.model_dump(mode="json") for category, count in counts.items()}
        return {"sha256": painting.sha256, "found": found}
