"""A track as files to run elsewhere. They are made while they are sent, one image at a time."""

import io
import json
import tempfile
import zipfile
from collections.abc import Iterator
from typing import TYPE_CHECKING

from app.exports import paged_reading
from app.tracks import images
from app.tracks.tables import Track
from countboard.datasets import export
from countboard.replies import batch_input_line

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_CHUNK_BYTES = 256 * 1024


class _Outbox(io.RawIOBase):
    """Holds what is written until it is taken. It cannot seek, so `zipfile` never goes back."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: "ReadableBuffer") -> int:
        self._parts.append(bytes(data))
        return len(self._parts[-1])

    def take(self) -> bytes:
        taken, self._parts = b"".join(self._parts), []
        return taken


def as_zip(track: Track) -> Iterator[bytes]:
    """The files of `countboard dataset export`, with a prompt on every line of `metadata.jsonl`."""
    outbox = _Outbox()
    # Images are compressed already. They are deflated at level 0, not stored, because some readers refuse
    # a stored entry whose size follows its data.
    with (
        tempfile.TemporaryFile() as metadata,
        zipfile.ZipFile(outbox, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as archive,
    ):
        for item, file_name, image in export.lay_out(images.with_files(paged_reading.items(track))):
            line = export.metadata_line(item, file_name) | {"prompt": item.prompt}
            metadata.write(json.dumps(line).encode() + b"\n")
            if image is not None:
                archive.writestr(file_name, image)
                yield outbox.take()
        entry = zipfile.ZipInfo("metadata.jsonl", track.created_at.timetuple()[:6])
        entry.compress_type, entry.file_size = zipfile.ZIP_DEFLATED, metadata.tell()
        metadata.seek(0)
        with archive.open(entry, "w") as member:
            while chunk := metadata.read(_CHUNK_BYTES):
                member.write(chunk)
                yield outbox.take()
    yield outbox.take()


def as_batch(track: Track, model: str) -> Iterator[str]:
    for item, image in images.with_files(paged_reading.items(track)):
        yield batch_input_line(item, image, model=model, max_tokens=track.max_new_tokens)
