"""Images that a submitter drew elsewhere and uploaded."""

from collections.abc import Generator, Mapping, Sequence
from typing import IO, Any

from countboard.errors import FileProblem
from countboard.numbench.archive import ImageArchive
from worker.backends.base import RunFailure
from worker.painters.base import Order, Painting, Refusal


class UploadPainter:
    def __init__(self, stream: IO[bytes], file_name: str) -> None:
        """Takes over the stream of a zip that `ImageArchive.check` has accepted."""
        self._stream = stream
        self._archive = ImageArchive(stream, file_name)

    def provenance(self) -> Mapping[str, Any]:
        return {}

    def paint(self, orders: Sequence[Order]) -> Generator[tuple[Order, Painting], None, None]:
        for order in orders:
            try:
                image = self._archive.image(order.prompt_id, order.number)
            except FileProblem as problem:
                raise RunFailure(f"The uploaded zip cannot be used: {problem}") from problem
            yield order, image or Refusal("The upload marks this image as refused.")

    def close(self) -> None:
        self._stream.close()
