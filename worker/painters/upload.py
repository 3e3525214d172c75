"""Images that a submitter drew elsewhere. The upload put them in the image store."""

from collections.abc import Generator, Mapping, Sequence
from typing import Any

from app.tracks.images import stored_bytes
from countboard.images import NormalImage, media_type
from worker.backends.base import RunFailure
from worker.painters.base import Order, Painting, Refusal


class UploadPainter:
    def provenance(self) -> Mapping[str, Any]:
        return {}

    def paint(self, orders: Sequence[Order]) -> Generator[tuple[Order, Painting], None, None]:
        for order in orders:
            if order.uploaded is None:
                yield order, Refusal("The upload marks this image as refused.")
                continue
            try:
                data = stored_bytes(order.uploaded)
            except FileNotFoundError:
                raise RunFailure(
                    f"This worker's image store lacks the uploaded {order.prompt_id}_{order.number}. "
                    "Its COUNTBOARD_STORAGE_URL must name the site's store.",
                    ours=True,
                ) from None
            yield order, NormalImage(data, order.uploaded, media_type(data))

    def close(self) -> None:
        pass
