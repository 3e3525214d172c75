"""Draw with an OpenAI-compatible images endpoint."""

import asyncio
import base64
import re
from collections.abc import Generator, Mapping, Sequence
from typing import Any

from countboard import images
from countboard.errors import FileProblem
from countboard.images import NormalImage
from worker.backends.base import RunFailure
from worker.endpoints.client import EndpointClient, Patience
from worker.endpoints.errors import Filtered, Rejected, Transient
from worker.endpoints.lanes import Lanes
from worker.painters.base import Order, Painting, Refusal

_ROUTE = "/images/generations"
_POLICY = re.compile(r"content[ _-]?(policy|filter)|safety (system|filter|checker)|\bnsfw\b", re.I)


class EndpointPainter:
    def __init__(
        self,
        base_url: str,
        model: str,
        api_key: str | None,
        *,
        size: str | None = None,
        concurrency: int = 4,
        allowed_hosts: frozenset[str] = frozenset(),
        allow_private: bool = False,
        patience: Patience | None = None,
    ) -> None:
        """`size` is as the endpoint takes it, such as "1024x1024"."""
        # People often paste the whole route.
        self._base_url = base_url.strip().rstrip("/").removesuffix(_ROUTE)
        self._model, self._size, self._concurrency = model, size, concurrency
        self._sends_seed = True
        self._has_drawn = False
        self._client = EndpointClient(
            self._base_url,
            api_key,
            concurrency=concurrency,
            allowed_hosts=allowed_hosts,
            allow_private=allow_private,
            patience=patience,
        )
        self._lanes = Lanes()

    def provenance(self) -> Mapping[str, Any]:
        return {
            "base_url": self._client.redactor.reply(self._base_url),
            "endpoint_model": self._client.redactor.reply(self._model),
            "size": self._size,
            "seed_sent": self._sends_seed,
        }

    def paint(self, orders: Sequence[Order]) -> Generator[tuple[Order, Painting], None, None]:
        remaining = iter(orders)
        # One order goes alone until the endpoint has drawn one, so a mistake costs one request.
        while not self._has_drawn and (first := next(remaining, None)):
            yield from self._lanes.map(self._fill, [first], 1)
        yield from self._lanes.map(self._fill, remaining, self._concurrency)

    def close(self) -> None:
        self._lanes.close(self._client.close)

    async def _fill(self, order: Order) -> tuple[Order, Painting]:
        try:
            image = await self._draw(order)
        except Filtered as filtered:
            return order, Refusal(str(filtered))
        except Rejected as rejection:
            if _POLICY.search(f"{rejection.error.labels} {rejection.error.message}"):
                return order, Refusal(rejection.error.message)
            # OpenAI's own API takes no seed, and a strict server may not name the field that it rejects.
            if self._sends_seed and not self._has_drawn:
                self._sends_seed = False
                return await self._fill(order)
            raise RunFailure(
                f"The endpoint rejected the request ({rejection.error}). Check the model's name and the size."
            ) from None
        self._has_drawn = True
        return order, image

    async def _draw(self, order: Order) -> NormalImage:
        payload: dict[str, Any] = {"model": self._model, "prompt": order.text, "n": 1}
        if self._size:
            payload["size"] = self._size
        if self._sends_seed:
            payload["seed"] = order.seed
        result = await self._client.post(_ROUTE, payload, _read_generation)
        data = await self._client.download(result) if isinstance(result, str) else result
        try:
            return await asyncio.to_thread(images.normalise, data)
        except FileProblem as problem:
            cause = self._client.redactor.message(str(problem))
            raise RunFailure(f"The endpoint's image cannot be used: {cause}") from None


def _read_generation(body: Any, seconds: float) -> bytes | str:
    """The image's bytes, or its URL."""
    entries = body.get("data") if isinstance(body, dict) else None
    entry = entries[0] if isinstance(entries, list) and entries else None
    encoded, url = (entry.get("b64_json"), entry.get("url")) if isinstance(entry, dict) else (None, None)
    source = encoded or url
    if not source or not isinstance(source, str):
        raise Transient("its response holds no image; check base_url")
    if source.startswith("data:"):
        source = source.partition(",")[2]
    elif not encoded:
        return source
    try:
        return base64.b64decode(source)
    except ValueError:
        raise Transient("its image is not in base64") from None
